#include "props/generate/mistakes.h"

#include <algorithm>
#include <array>

#include "props/generate/added_mistakes.h"
#include "props/generate/edit.h"
#include "props/generate/task_mistakes.h"
#include "props/generate/values.h"
#include "props/program/signature.h"
#include "props/program/walk.h"

namespace lockstep::props {
namespace {

constexpr std::array<std::string_view, kMistakeKindCount> kNames{
    "inout-as-out",       "inout-as-in",         "out-as-in",           "in-as-out",
    "dropped-temp-fill",  "dropped-initialiser", "enlarged-output",     "use-after-scope",
    "view-out-of-bounds", "malformed-view",      "bad-overlap",         "misfit",
    "malformed-task",     "wrong-tensors",       "aliased-call",        "misfit-call-scalar",
    "malformed-call",     "endless-call",        "wide-predicate",      "too-wide-group",
    "false-initialiser",  "scope-in-manual",     "late-element-access", "bad-element-access",
    "unsatisfied-await",  "unknown-kernel"};

// What the tasks and the orchestration do to one buffer.
struct Usage {
  bool targeted = false;       // Something writes it, if only through an empty view.
  bool reads_initial = false;  // Something reads an element before anything has written it.
  bool fully_written = false;
  std::vector<const Step*> initialisers;  // The tasks that are the first to write some element.
};

Usage usage_of(const Expansion& expansion, BufferIndex buffer) {
  Usage usage;
  std::vector<bool> written(element_count(expansion.buffers[std::to_underlying(buffer)]->shape));
  const auto note = [&](const Touch& touch, bool needs, bool gives, const Step* task) {
    if (touch.place.buffer != buffer) return;
    const std::vector<Element>& elements = touch.place.view.elements;
    usage.targeted = usage.targeted || touch.access != Access::kRead;
    if (std::ranges::all_of(elements, [&](Element element) { return written[element]; })) return;
    usage.reads_initial = usage.reads_initial || needs;
    if (!gives) return;
    if (task != nullptr) usage.initialisers.push_back(task);
    for (const Element element : elements) written[element] = true;
  };
  for (const Touch& touch : expansion.elements) {
    note(touch, touch.access == Access::kRead, touch.access == Access::kWrite, nullptr);
  }
  // An argument that initialises comes after those that are read, and there is no predicate then.
  for_each_leaf(expansion.root, [&](const Node& leaf) {
    for (const Touch& touch : leaf.touches) {
      note(touch, needs_contents(leaf, touch), initialises(leaf, touch), leaf.step);
    }
  });
  usage.fully_written = std::ranges::count(written, false) == 0;
  return usage;
}

// An expansion only looks at the program that the planter is changing.
template <class Part>
Part& to_change(const Part* part) {
  return *const_cast<Part*>(part);
}

// Each way of planting returns nothing, and changes nothing, where it does not apply.
class Planter {
 public:
  using Planted = std::optional<PlantedMistake>;

  Planter(Program& program, const Expansion& expansion, Choices& choices, MistakeKind kind)
      : program_(program), expansion_(expansion), choices_(choices), kind_(kind) {
    for_each_frame(expansion.root, [&](const Node& frame) {
      if (std::ranges::find(frames_, frame.body, &Node::body) == frames_.end()) {
        frames_.push_back(&frame);
      }
    });
  }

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
      case MistakeKind::kAliasedCall: return in_a_task(alias_arguments, std::nullopt);
      case MistakeKind::kMisfitCallScalar: return in_a_body(add_misfit_call_scalar);
      case MistakeKind::kMalformedCall: return in_a_task(malform_call, ErrorCode::kInvalidProgram);
      case MistakeKind::kEndlessCall: return in_a_body(add_endless_call);
      case MistakeKind::kWidePredicate:
        return in_a_task(widen_predicate, ErrorCode::kInvalidProgram);
      case MistakeKind::kTooWideGroup: return in_a_task(widen_group, ErrorCode::kSyncStartTooWide);
      case MistakeKind::kFalseInitialiser: return in_a_body(add_false_initialiser);
      case MistakeKind::kScopeInManual: return in_a_body(add_scope_in_manual);
      case MistakeKind::kLateElementAccess:
        return expect(add_late_element_access(program_, expansion_, choices_));
      case MistakeKind::kBadElementAccess:
        return expect(add_bad_element_access(program_, choices_));
      case MistakeKind::kUnsatisfiedAwait: return in_a_body(add_unsatisfied_await);
      case MistakeKind::kUnknownKernel: break;
    }
    return in_a_body(add_unknown_kernel);
  }

 private:
  [[nodiscard]] Planted expect(std::optional<ErrorCode> code) const { return {{kind_, code}}; }

  Body& some_body() { return to_change(choices_.pick(frames_)->body); }
  Tensor& tensor_of(BufferIndex buffer) {
    return to_change(expansion_.buffers[std::to_underlying(buffer)]);
  }

  Planted in_a_tensor(Direction direction, Planted (Planter::*change)(BufferIndex)) {
    const std::size_t count = expansion_.buffers.size();
    const std::size_t first = count == 0 ? 0 : choices_.below(count);
    for (std::size_t offset = 0; offset < count; ++offset) {
      const auto buffer = static_cast<BufferIndex>((first + offset) % count);
      if (tensor_of(buffer).direction != direction) continue;
      if (const Planted planted = (this->*change)(buffer)) return planted;
    }
    return std::nullopt;
  }

  Planted in_a_task(bool (*change)(const Site&, Choices&), std::optional<ErrorCode> code) {
    for (int attempt = 0; attempt < 24; ++attempt) {
      const Node& frame = *choices_.pick(frames_);
      if (frame.nodes.empty()) continue;
      const Node& node = choices_.pick(frame.nodes);
      if (change({to_change(frame.body), to_change(node.step), node}, choices_))
        return expect(code);
    }
    return std::nullopt;
  }

  Planted in_a_body(ErrorCode (*add)(Program&, Body&, Choices&)) {
    return expect(add(program_, some_body(), choices_));
  }

  Planted declare_out(BufferIndex buffer) {
    const Usage usage = usage_of(expansion_, buffer);
    if (!usage.reads_initial && usage.fully_written) return std::nullopt;
    tensor_of(buffer).direction = Direction::kOut;
    if (choices_.percent(50)) tensor_of(buffer).contents = {};
    return expect(usage.reads_initial ? ErrorCode::kUninitializedRead
                                      : ErrorCode::kUnwrittenOutput);
  }

  Planted declare_in(BufferIndex buffer) {
    if (!usage_of(expansion_, buffer).targeted) return std::nullopt;
    Tensor& tensor = tensor_of(buffer);
    if (tensor.direction == Direction::kOut) {
      tensor.contents = Fill{some_value(choices_, tensor.dtype, /*rough=*/false)};
    }
    tensor.direction = Direction::kIn;
    return expect(ErrorCode::kWriteToInput);
  }

  Planted drop_fill(BufferIndex buffer) {
    if (!usage_of(expansion_, buffer).reads_initial) return std::nullopt;
    tensor_of(buffer).contents = {};
    return expect(ErrorCode::kUninitializedRead);
  }

  Planted drop_initialiser(BufferIndex buffer) {
    const Usage usage = usage_of(expansion_, buffer);
    if (usage.initialisers.empty() || usage.reads_initial) return std::nullopt;
    const Step* dropped = choices_.pick(usage.initialisers);
    for (Body* body : bodies_of(program_)) {
      const std::vector<Step*> steps = leaf_steps(*body);
      const auto found = std::ranges::find(steps, dropped);
      if (found == steps.end()) continue;
      drop_steps(*body, found - steps.begin(), 1);
      break;
    }
    return expect(std::nullopt);
  }

  // Adds a first or last row, which no view then reaches.
  Planted enlarge(BufferIndex buffer) {
    Tensor& tensor = tensor_of(buffer);
    if (element_count(tensor.shape) == 0) return std::nullopt;
    const Subscript old_rows{{choices_.percent(50) ? Range{.start = 1} : Range{.stop = -1}}};
    ++tensor.shape[0];
    tensor.contents = {};
    for_each_view_in(program_, [&](View& view) {
      if (std::to_underlying(view.tensor) != std::to_underlying(buffer)) return;
      view.ops.emplace(view.ops.begin(), old_rows);
    });
    return expect(ErrorCode::kUnwrittenOutput);
  }

  Planted use_after_scope() {
    Body& body = some_body();
    std::vector<std::tuple<Scope*, std::size_t, TensorIndex>> places;
    for (Scope* parent : scopes_of(body)) {
      for (std::size_t step = 0; step < parent->steps.size(); ++step) {
        const auto* inner = std::get_if<Scope>(&parent->steps[step]);
        if (inner == nullptr) continue;
        for (const TensorIndex temp : inner->tensors) places.emplace_back(parent, step, temp);
        for_each_step(*inner, [&](const Step& nested) {
          const auto* allocation = std::get_if<AllocationTask>(&nested);
          if (allocation != nullptr) places.emplace_back(parent, step, allocation->tensors.front());
        });
      }
    }
    if (places.empty()) return std::nullopt;
    const auto [parent, step, temp] = choices_.pick(places);
    const auto later = static_cast<std::ptrdiff_t>(step) + 1;
    const auto place = parent->steps.begin() + later + choices_.below(parent->steps.size() - step);
    parent->steps.insert(place, some_use(program_, {temp}, choices_));
    return expect(ErrorCode::kInvalidProgram);
  }

  Program& program_;
  const Expansion& expansion_;
  Choices& choices_;
  MistakeKind kind_;
  std::vector<const Node*> frames_;  // The first run of each body that runs at all.
};

}  // namespace

std::string_view mistake_name(MistakeKind kind) { return kNames[std::to_underlying(kind)]; }

PlantedMistake plant_mistake(Program& program, Choices& choices) {
  const Expansion expansion = expand(program);
  // An unknown kernel always applies, so it ends the search if luck does not.
  for (int attempt = 0;; ++attempt) {
    // The kinds that are about tensors and views apply less often and matter more, so they get
    // extra turns.
    const std::size_t kinds = choices.percent(40)
                                  ? std::to_underlying(MistakeKind::kViewOutOfBounds) + 1
                                  : kMistakeKindCount;
    const auto kind =
        attempt < 16 ? static_cast<MistakeKind>(choices.below(kinds)) : MistakeKind::kUnknownKernel;
    // Some kinds suit few of a program's tasks, and would be rare on one try.
    std::optional<PlantedMistake> planted;
    for (int tries = 0; tries < 3 && !planted; ++tries)
      planted = Planter(program, expansion, choices, kind).plant();
    if (!planted) continue;
    for (Body* body : bodies_of(program)) {
      // The program may still be valid, and its loose tasks may now need other edges.
      if (!planted->expected) tighten(*body);
      drop_dangling_references(*body);
      renumber_tensors(*body);
    }
    return *planted;
  }
}

}  // namespace lockstep::props
