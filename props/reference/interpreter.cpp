#include "props/reference/interpreter.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "props/program/json.h"
#include "props/program/signature.h"
#include "props/program/view_text.h"
#include "props/reference/kernels.h"
#include "props/reference/selection.h"

namespace lockstep::props {
namespace {

using Ruling = std::expected<void, Refusal>;

struct Memory {
  bool live = false;
  Bytes bytes;
  std::vector<std::uint8_t> written;  // A flag for each element.
};

class Interpreter {
 public:
  explicit Interpreter(const Program& program)
      : program_(program), memories_(program.tensors.size()) {}

  Verdict run() && {
    LOCKSTEP_TRY(run_steps(program_.root));
    Outcome outcome{.completed = completed_};
    for (const TensorIndex index : program_.root.tensors) {
      const Tensor& tensor = program_.tensor(index);
      if (!is_returned(tensor.direction)) continue;
      Memory& memory = memory_of(index);
      if (const auto gap = std::ranges::find(memory.written, 0); gap != memory.written.end()) {
        Error error{ErrorCode::kUnwrittenOutput,
                    fmt::format("no task writes element {} of out tensor {}",
                                gap - memory.written.begin(), excerpt(tensor.name))};
        return std::unexpected(Refusal{.error = std::move(error), .tensor = index});
      }
      outcome.outputs.push_back({index, std::move(memory.bytes)});
    }
    return outcome;
  }

 private:
  Memory& memory_of(TensorIndex index) { return memories_[std::to_underlying(index)]; }

  void allocate(TensorIndex index) {
    const Tensor& tensor = program_.tensor(index);
    const bool initialised = tensor.direction != Direction::kOut &&
                             !std::holds_alternative<std::monostate>(tensor.contents);
    memory_of(index) = {
        true, initial_bytes(tensor),
        std::vector<std::uint8_t>(element_count(tensor.shape), initialised ? 1 : 0)};
  }

  Ruling run_steps(const Scope& scope) {
    for (const TensorIndex index : scope.tensors) allocate(index);
    for (const Step& step : scope.steps) {
      LOCKSTEP_TRY(
          std::visit([&](const auto& alternative) { return run_step(alternative); }, step));
    }
    return {};
  }

  Ruling run_step(const Scope& scope) {
    LOCKSTEP_TRY(run_steps(scope));
    for (const TensorIndex index : scope.tensors) memory_of(index) = {};
    return {};
  }

  Ruling run_step(const KernelTask& task) {
    if (auto form = check_form(task); !form) return refuse(task, form.error());
    const auto& accesses = signature_of(task)->accesses;
    operands_.resize(task.args.size());
    for (std::size_t arg = 0; arg < task.args.size(); ++arg) {
      if (!reads(accesses[arg])) continue;
      if (auto read = bind_read(task.args[arg], operands_[arg]); !read) {
        return refuse(task, read.error(), &task.args[arg]);
      }
    }
    for (std::size_t arg = 0; arg < task.args.size(); ++arg) {
      if (!writes(accesses[arg])) continue;
      if (auto write = bind_write(task.args[arg], operands_[arg]); !write) {
        return refuse(task, write.error(), &task.args[arg]);
      }
    }
    if (auto fit = check_fit(task, operands_); !fit) return refuse(task, fit.error());

    execute(task, operands_);
    for (std::size_t arg = 0; arg < task.args.size(); ++arg) {
      if (accesses[arg] != Access::kWrite) continue;  // What is also read was written already.
      std::vector<std::uint8_t>& written = memory_of(task.args[arg].tensor).written;
      for (const Element element : operands_[arg].view.elements) written[element] = 1;
    }
    ++completed_;
    return {};
  }

  Status bind(const View& view, Operand& operand) {
    const Tensor& tensor = program_.tensor(view.tensor);
    auto selection = select(tensor.shape, view.ops);
    if (!selection) return std::unexpected(selection.error());
    Memory& memory = memory_of(view.tensor);
    if (!memory.live) return fail(ErrorCode::kInvalidProgram, "the temp's scope has closed");
    operand = {tensor.dtype, &memory.bytes, *std::move(selection)};
    return {};
  }

  Status bind_read(const View& view, Operand& operand) {
    LOCKSTEP_TRY(bind(view, operand));
    const std::vector<std::uint8_t>& written = memory_of(view.tensor).written;
    for (const Element element : operand.view.elements) {
      if (written[element] == 0) {
        return fail(ErrorCode::kUninitializedRead,
                    fmt::format("it reads element {}, which nothing wrote", element));
      }
    }
    return {};
  }

  Status bind_write(const View& view, Operand& operand) {
    LOCKSTEP_TRY(bind(view, operand));
    if (program_.tensor(view.tensor).direction == Direction::kIn) {
      return fail(ErrorCode::kWriteToInput, "it writes to an in tensor");
    }
    return {};
  }

  [[nodiscard]] std::unexpected<Refusal> refuse(const KernelTask& task, const Error& error,
                                                const View* view = nullptr) const {
    Refusal refusal{.task = static_cast<TaskIndex>(completed_)};
    std::string place = fmt::format("task {}", completed_);
    if (!task.name.empty()) place += " " + excerpt(task.name);
    if (view != nullptr) {
      refusal.tensor = view->tensor;
      place += ", argument " + excerpt(view_text(program_, *view));
    }
    refusal.error = {error.code, place + ": " + error.message};
    return std::unexpected(std::move(refusal));
  }

  const Program& program_;
  std::vector<Memory> memories_;
  std::vector<Operand> operands_;  // Of the task in hand.
  std::uint64_t completed_ = 0;
};

}  // namespace

Verdict interpret(const Program& program) {
  std::uint64_t elements = 0;
  for (const Tensor& tensor : program.tensors) elements += element_count(tensor.shape);
  if (elements > kMaxInterpretedElements) {
    return std::unexpected(Refusal{
        {ErrorCode::kOutOfMemory,
         fmt::format("the tensors hold {} elements, and the reference interpreter's limit is {}",
                     elements, kMaxInterpretedElements)}});
  }
  return Interpreter(program).run();
}

}  // namespace lockstep::props
