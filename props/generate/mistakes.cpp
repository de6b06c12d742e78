#include "props/generate/mistakes.h"

#include <algorithm>
#include <array>

#include "props/generate/edit.h"
#include "props/generate/task_mistakes.h"
#include "props/generate/values.h"
#include "props/program/signature.h"
#include "props/reference/selection.h"

namespace lockstep::props {
namespace {

constexpr std::array<std::string_view, kMistakeKindCount> kNames{
    "inout-as-out",       "inout-as-in",         "out-as-in",       "in-as-out",
    "dropped-temp-fill",  "dropped-initialiser", "enlarged-output", "use-after-scope",
    "view-out-of-bounds", "malformed-view",      "bad-overlap",     "misfit",
    "malformed-task",     "wrong-tensors",       "unknown-kernel"};

// What the tasks do to one tensor.
struct Usage {
  bool targeted = false;       // Some task writes it, if only through an empty view.
  bool reads_initial = false;  // Some task reads an element before any task has written it.
  bool fully_written = false;
  std::vector<std::size_t> initialisers;  // The tasks that are the first to write some element.
};

Usage usage_of(const Program& program, TensorIndex tensor) {
  Usage usage;
  std::vector<bool> written(element_count(program.tensor(tensor).shape));
  const auto unwritten = [&](Element element) { return !written[element]; };
  const std::vector<const KernelTask*> tasks = kernel_tasks(program);
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    // Only accumulate writes an argument before the last, and it reads that one too.
    for (std::size_t arg = 0; arg < tasks[task]->args.size(); ++arg) {
      if (tasks[task]->args[arg].tensor != tensor) continue;
      const Access access = signature_of(*tasks[task])->accesses[arg];
      const std::vector<Element> elements = select_sound(program, tasks[task]->args[arg]).elements;
      usage.targeted = usage.targeted || writes(access);
      if (std::ranges::none_of(elements, unwritten)) continue;
      if (reads(access)) {
        usage.reads_initial = true;
      } else {
        usage.initialisers.push_back(task);
        for (const Element element : elements) written[element] = true;
      }
    }
  }
  usage.fully_written = std::ranges::count(written, false) == 0;
  return usage;
}

// Each way of planting returns nothing, and changes nothing, where it does not apply.
class Planter {
 public:
  using Planted = std::optional<PlantedMistake>;

  Planter(Program& program, Choices& choices, MistakeKind kind)
      : program_(program), choices_(choices), kind_(kind) {}

  Planted plant() {
    using enum Direction;
    switch (kind_) {
      case MistakeKind::kInOutAsOut: return in_a_tensor(kInOut, &Planter::declare_out);
      case MistakeKind::kInOutAsIn: return in_a_tensor(kInOut, &Planter::declare_in);
      case MistakeKind::kOutAsIn: return in_a_tensor(kOut, &Planter::declare_in);
      case MistakeKind::kInAsOut: return in_a_tensor(kIn, &Planter::declare_out);
      case MistakeKind::kDroppedTempFill: return in_a_tensor(kTemp, &Planter::drop_fill);
      case MistakeKind::kDroppedInitialiser:
        return in_a_tensor(choices_.percent(50) ? kTemp : kOut, &Planter::drop_initialiser);
      case MistakeKind::kEnlargedOutput: return in_a_tensor(kOut, &Planter::enlarge);
      case MistakeKind::kUseAfterScope: return use_after_scope();
      case MistakeKind::kViewOutOfBounds:
        return in_a_task(push_view_out_of_bounds, ErrorCode::kViewOutOfBounds);
      case MistakeKind::kMalformedView: return in_a_task(malform_view, ErrorCode::kInvalidProgram);
      case MistakeKind::kBadOverlap:
        return in_a_task(overlap_arguments, ErrorCode::kInvalidProgram);
      case MistakeKind::kMisfit: return in_a_task(misfit_kernel, ErrorCode::kInvalidProgram);
      case MistakeKind::kMalformedTask: return in_a_task(malform_task, ErrorCode::kInvalidProgram);
      case MistakeKind::kWrongTensors: return in_a_task(swap_tensors, std::nullopt);
      case MistakeKind::kUnknownKernel: break;
    }
    return name_unknown_kernel();
  }

 private:
  [[nodiscard]] Planted expect(std::optional<ErrorCode> code) const { return {{kind_, code}}; }

  Planted in_a_tensor(Direction direction, Planted (Planter::*change)(TensorIndex)) {
    const std::size_t count = program_.tensors.size();
    const std::size_t first = count == 0 ? 0 : choices_.below(count);
    for (std::size_t offset = 0; offset < count; ++offset) {
      const auto index = static_cast<TensorIndex>((first + offset) % count);
      if (program_.tensor(index).direction != direction) continue;
      if (const Planted planted = (this->*change)(index)) return planted;
    }
    return std::nullopt;
  }

  Planted in_a_task(bool (*change)(Program&, KernelTask&, Choices&),
                    std::optional<ErrorCode> code) {
    const std::vector<KernelTask*> tasks = kernel_tasks(program_);
    for (int attempt = 0; attempt < 4 && !tasks.empty(); ++attempt) {
      if (change(program_, *choices_.pick(tasks), choices_)) return expect(code);
    }
    return std::nullopt;
  }

  Planted declare_out(TensorIndex index) {
    const Usage usage = usage_of(program_, index);
    if (!usage.reads_initial && usage.fully_written) return std::nullopt;
    program_.tensor(index).direction = Direction::kOut;
    if (choices_.percent(50)) program_.tensor(index).contents = {};
    return expect(usage.reads_initial ? ErrorCode::kUninitializedRead
                                      : ErrorCode::kUnwrittenOutput);
  }

  Planted declare_in(TensorIndex index) {
    if (!usage_of(program_, index).targeted) return std::nullopt;
    Tensor& tensor = program_.tensor(index);
    if (tensor.direction == Direction::kOut) {
      tensor.contents = Fill{some_value(choices_, tensor.dtype, /*rough=*/false)};
    }
    tensor.direction = Direction::kIn;
    return expect(ErrorCode::kWriteToInput);
  }

  Planted drop_fill(TensorIndex index) {
    if (!usage_of(program_, index).reads_initial) return std::nullopt;
    program_.tensor(index).contents = {};
    return expect(ErrorCode::kUninitializedRead);
  }

  Planted drop_initialiser(TensorIndex index) {
    const Usage usage = usage_of(program_, index);
    if (usage.initialisers.empty() || usage.reads_initial) return std::nullopt;
    drop_tasks(program_, choices_.pick(usage.initialisers), 1);
    return expect(std::nullopt);
  }

  // Adds a first or last row, which no view then reaches.
  Planted enlarge(TensorIndex index) {
    Tensor& tensor = program_.tensor(index);
    if (element_count(tensor.shape) == 0) return std::nullopt;
    const Subscript old_rows{{choices_.percent(50) ? Range{.start = 1} : Range{.stop = -1}}};
    ++tensor.shape[0];
    tensor.contents = {};
    for (KernelTask* task : kernel_tasks(program_)) {
      for (View& view : task->args) {
        if (view.tensor == index) view.ops.emplace(view.ops.begin(), old_rows);
      }
    }
    return expect(ErrorCode::kUnwrittenOutput);
  }

  Planted use_after_scope() {
    std::vector<std::pair<Scope*, std::size_t>> places;
    for (Scope* parent : scopes_of(program_)) {
      for (std::size_t step = 0; step < parent->steps.size(); ++step) {
        const auto* inner = std::get_if<Scope>(&parent->steps[step]);
        if (inner != nullptr && !inner->tensors.empty()) places.emplace_back(parent, step);
      }
    }
    if (places.empty()) return std::nullopt;
    const auto [parent, step] = choices_.pick(places);
    const View view{choices_.pick(std::get<Scope>(parent->steps[step]).tensors)};
    KernelTask task = choices_.percent(50)
                          ? KernelTask{.kernels = {"", "copy"}, .args = {view, view}}
                          : KernelTask{.kernels = {"", "fill"}, .args = {view}, .scalars = {1}};
    const auto later = static_cast<std::ptrdiff_t>(step) + 1;
    parent->steps.emplace(
        parent->steps.begin() + later + choices_.below(parent->steps.size() - step),
        std::move(task));
    return expect(ErrorCode::kInvalidProgram);
  }

  Planted name_unknown_kernel() {
    if (kernel_tasks(program_).empty()) program_.root.steps.emplace_back(KernelTask{});
    const std::vector<KernelTask*> tasks = kernel_tasks(program_);
    KernelTask& task = *choices_.pick(tasks);
    if (choices_.percent(70)) task.kernels = {};
    choices_.pick(task.kernels) = "softmax";
    return expect(ErrorCode::kInvalidProgram);
  }

  Program& program_;
  Choices& choices_;
  MistakeKind kind_;
};

}  // namespace

std::string_view mistake_name(MistakeKind kind) { return kNames[std::to_underlying(kind)]; }

PlantedMistake plant_mistake(Program& program, Choices& choices) {
  // An unknown kernel always applies, so it ends the search if luck does not.
  for (int attempt = 0;; ++attempt) {
    // The kinds that are about tensors apply less often and matter more, so they get extra turns.
    const std::size_t kinds = choices.percent(35)
                                  ? std::to_underlying(MistakeKind::kUseAfterScope) + 1
                                  : kMistakeKindCount;
    const auto kind =
        attempt < 16 ? static_cast<MistakeKind>(choices.below(kinds)) : MistakeKind::kUnknownKernel;
    if (const auto planted = Planter(program, choices, kind).plant()) return *planted;
  }
}

}  // namespace lockstep::props
