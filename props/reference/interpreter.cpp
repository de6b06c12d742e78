#include "props/reference/interpreter.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "props/program/call_sizes.h"
#include "props/program/json.h"
#include "props/program/limits.h"
#include "props/program/view_text.h"
#include "props/program/walk.h"
#include "props/reference/access_rules.h"
#include "props/reference/predicate.h"
#include "props/reference/tolerance.h"

namespace lockstep::props {
namespace {

using Ruling = std::expected<void, Refusal>;

class Interpreter {
 public:
  Interpreter(const Program& program, const Arch& arch, Runtime runtime, const Conflicts* order,
              const Observer& observer)
      : program_(program),
        observer_(observer),
        clusters_(arch.clusters),
        streamed_(runtime == Runtime::kStreaming),
        sizes_(program.graphs),
        tolerances_(memory_, order) {}

  Verdict run() && {
    LOCKSTEP_TRY(run_body(program_, {}));
    Outcome outcome{.completed = completed_};
    for (const TensorIndex index : program_.root.tensors) {
      const Tensor& tensor = program_.tensor(index);
      if (!is_returned(tensor.direction)) continue;
      Buffer& buffer = memory_.buffers[std::to_underlying(index)];
      const auto gap =
          std::ranges::find_if(buffer.history, [](History past) { return !past.initialised; });
      if (gap != buffer.history.end()) {
        Error error{ErrorCode::kUnwrittenOutput,
                    fmt::format("no task writes element {} of out tensor {}",
                                gap - buffer.history.begin(), excerpt(tensor.name))};
        return std::unexpected(
            Refusal{std::move(error), {}, tensor.name, waiting_reads_, reads_after_a_stall_});
      }
      if (read_an_inexact_element_) buffer.tolerances.assign(buffer.history.size(), INFINITY);
      if (std::ranges::all_of(buffer.tolerances, std::logical_not())) buffer.tolerances.clear();
      outcome.outputs.push_back({index, std::move(buffer.bytes), std::move(buffer.tolerances)});
    }
    if (deadlock_) return std::unexpected(*deadlock_);
    return outcome;
  }

 private:
  // A body that is running.
  struct Activation : Frame {
    std::vector<Scalar> scalars;
    std::uint32_t tasks = 0;
    bool manual = false;
    std::vector<TensorIndex> live;  // Those of the outermost scope first.
  };

  Activation& active() { return stack_.back(); }

  // The step in hand has the graph's scalars.
  Ruling run_body(const Body& body, std::vector<Place> params) {
    stack_.push_back({{&body, memory_.buffers.size(), std::move(params)}, values_});
    for (const Tensor& tensor : body.tensors) memory_.buffers.push_back({&tensor});
    return run_steps(body.root);
  }

  void allocate(std::span<const TensorIndex> tensors) {
    for (const TensorIndex index : tensors) {
      const Tensor& tensor = active().body->tensor(index);
      const History start{tensor.direction != Direction::kOut &&
                          !std::holds_alternative<std::monostate>(tensor.contents)};
      memory_[active().buffer_of(index)] = {&tensor, true, initial_bytes(tensor),
                                            std::vector(element_count(tensor.shape), start)};
      active().live.push_back(index);
    }
  }

  Ruling run_steps(const Scope& scope) {
    allocate(scope.tensors);
    for (const Step& step : scope.steps) {
      const auto* inner = std::get_if<Scope>(&step);
      LOCKSTEP_TRY(inner != nullptr ? run(*inner) : run_leaf(step));
    }
    return {};
  }

  Ruling run(const Scope& scope) {
    if (active().manual && !scope.manual) return invalid("a scope in a manual one must be manual");
    const bool was_manual = std::exchange(active().manual, scope.manual);
    const std::size_t outer_tensors = active().live.size();
    LOCKSTEP_TRY(run_steps(scope));
    for (auto& live = active().live; live.size() > outer_tensors; live.pop_back()) {
      Buffer& buffer = memory_[active().buffer_of(live.back())];
      buffer = {buffer.tensor};
    }
    active().manual = was_manual;
    return {};
  }

  // Out of line, so that deep scopes cost little stack.
  [[gnu::noinline]] Ruling run_leaf(const Step& step) {
    values_.clear();
    Ruling ruling;
    for_each_value(step, [&](const Value& value) {
      if (ruling) ruling = evaluate(value);
    });
    LOCKSTEP_TRY(ruling);
    const bool is_task = !std::holds_alternative<ElementWrite>(step);
    if (is_task) path_.push_back(TaskIndex{active().tasks++});
    LOCKSTEP_TRY(std::visit([&](const auto& alternative) { return run(alternative); }, step));
    if (is_task) path_.pop_back();
    if (is_task && path_.empty() && !std::holds_alternative<AllocationTask>(step)) ++completed_;
    return {};
  }

  Ruling evaluate(const Value& value) {
    if (const auto* read = std::get_if<ElementRead>(&value)) {
      Place place;
      return bind(read->view, place, [&](const Buffer& buffer) -> Status {
        Result<Scalar> got = get_element(buffer, place.view, streamed_);
        LOCKSTEP_TRY(got);
        if (buffer.tensor->direction != Direction::kIn) {
          ++waiting_reads_;
          reads_after_a_stall_ = deadlock_.has_value();
        }
        read_an_inexact_element_ = read_an_inexact_element_ || tolerances_.of(place, 0) > 0;
        values_.push_back(*got);
        return {};
      });
    }
    if (const auto* index = std::get_if<ScalarIndex>(&value)) {
      values_.push_back(active().scalars[std::to_underlying(*index)]);
    } else if (const auto* query = std::get_if<Query>(&value)) {
      values_.emplace_back(answer(*query, clusters_));
    } else {
      values_.push_back(std::get<Scalar>(value));
    }
    return {};
  }

  Ruling run(const ElementWrite& write) {
    Place place;
    return bind(write.view, place, [&](Buffer& buffer) {
      return set_element(buffer, place.view, values_[0], streamed_);
    });
  }

  Ruling run(const AllocationTask& task) {
    if (task.tensors.empty() || task.tensors.size() > kMaxTensorsOfTask) {
      return invalid("it must allocate 1 to 32 tensors");
    }
    allocate(task.tensors);
    return {};
  }

  Ruling run(const DummyTask& task) {
    if (task.args.size() > kMaxTensorsOfTask)
      return invalid("a dummy task has at most 32 arguments");
    LOCKSTEP_TRY(bind_all(task));
    for (std::size_t arg = 0; arg < task.args.size(); ++arg) {
      const Access access = access_of(task, arg);
      if (access != Access::kRead) LOCKSTEP_TRY(bind(task.args[arg], args_[arg], check_writable));
      declare_access(memory_[args_[arg].buffer].history, args_[arg].view, access,
                     /*initialises=*/false);
    }
    return {};
  }

  Ruling run(const GraphCall& call) {
    const Body& graph = program_.graphs.at(call.graph);
    LOCKSTEP_TRY(check_call(call, graph));
    LOCKSTEP_TRY(bind_all(call));
    LOCKSTEP_TRY(run_body(graph, std::exchange(args_, {})));
    memory_.buffers.resize(active().first_buffer);
    stack_.pop_back();
    return {};
  }

  Ruling check_call(const GraphCall& call, const Body& graph) {
    if (call.args.size() != graph.params.size() || call.scalars.size() != graph.scalars.size()) {
      return invalid(fmt::format("graph {} takes {} arguments and {} scalars", excerpt(call.graph),
                                 graph.params.size(), graph.scalars.size()));
    }
    if (call.args.size() > kMaxGraphArgs || call.scalars.size() > kMaxGraphScalars) {
      return invalid("a graph has at most 128 parameters and 64 scalars");
    }
    if (path_.size() > 1) return {};  // The outermost call has answered for the rest.
    const CallSize size = sizes_.of(graph, 1);
    if (size.end == CallSize::End::kRecursion) return invalid("a graph calls itself");
    if (size.end == CallSize::End::kTooDeep) return invalid("calls are nested more than 64 deep");
    expanded_ += size.tasks;
    if (expanded_ > kMaxExpandedTasks) return invalid("the calls expand to more than 2^26 nodes");
    return {};
  }

  Ruling run(const KernelTask& task) {
    if (const Status form = check_form(task, clusters_); !form) return refuse(form.error());
    const auto& accesses = signature_of(task)->accesses;
    args_.resize(task.args.size());
    Place operand;
    for (std::size_t arg = 0; arg < task.args.size(); ++arg) {
      if (accesses[arg] != Access::kWrite) LOCKSTEP_TRY(bind_read(task.args[arg], args_[arg]));
    }
    if (task.predicate) LOCKSTEP_TRY(bind_read(task.predicate->operand, operand));
    for (std::size_t arg = 0; arg < task.args.size(); ++arg) {
      if (accesses[arg] == Access::kRead) continue;
      LOCKSTEP_TRY(bind(task.args[arg], args_[arg], check_writable));
    }
    const Launch launch{&task, block_count(task.blocks, clusters_), args_, values_};
    if (const Status fit = check_fit(launch); !fit) return refuse(fit.error());
    if (task.predicate && operand.view.elements.size() != 1) {
      return invalid("a predicate's view must have exactly one element");
    }

    for (std::size_t arg = 0; arg < task.args.size(); ++arg) {
      declare_access(memory_[args_[arg].buffer].history, args_[arg].view, accesses[arg],
                     !task.predicate);
    }
    if (task.predicate) {
      run_if(launch, operand);
    } else {
      run_kernel(launch);
    }
    return {};
  }

  void run_if(const Launch& launch, const Place& operand) {
    Buffer& buffer = memory_[operand.buffer];
    declare_access(buffer.history, operand.view, Access::kRead, /*initialises=*/false);
    const Scalar value = operand_value(buffer.at(operand.view.elements[0]), operand.dtype);
    const Scalar constant = constant_value(values_.back(), operand.dtype);
    const double tolerance = tolerances_.of(operand, 0);
    if (is_related(value, launch.task->predicate->relation, constant)) run_kernel(launch);
    if (tolerance > 0 && !(std::abs(value.to_double() - constant.to_double()) > tolerance)) {
      tolerances_.give_up_on(launch);
    }
  }

  void run_kernel(const Launch& launch) {
    if (observer_) observe(launch, /*is_after=*/false);
    tolerances_.follow(launch, path_);
    execute(launch, memory_);
    if (observer_) observe(launch, /*is_after=*/true);
    if (launch.kernel() != Kernel::kAwait || deadlock_) return;
    const Scalar counter = memory_[args_[0].buffer].value(args_[0].view.elements[0]);
    if (is_related(counter, Relation::kLess, values_[0])) {
      deadlock_ =
          refuse({ErrorCode::kDeadlock, fmt::format("it waits for {}, and the counter stays at {}",
                                                    to_string(values_[0]), to_string(counter))})
              .error();
    }
  }

  void observe(const Launch& launch, bool is_after) {
    for (std::uint32_t arg = 0; arg < launch.args.size(); ++arg) {
      const Access access = signature_of(*launch.task)->accesses[arg];
      if (!(is_after ? writes(access) : reads(access))) continue;
      const Place& place = launch.args[arg];
      const Buffer& buffer = memory_[place.buffer];
      ObservedArgument seen{&path_, arg, access, is_after, place.dtype};
      for (const Element element : place.view.elements) {
        const std::byte* first = buffer.at(element);
        seen.bytes.insert(seen.bytes.end(), first, first + element_bytes(place.dtype));
        if (!buffer.tolerances.empty()) seen.tolerances.push_back(buffer.tolerances[element]);
      }
      observer_(std::move(seen));
    }
  }

  // Judges the view and its scope, and then whatever check(buffer) does.
  template <class Check>
  Ruling bind(const View& view, Place& place, const Check& check) {
    Result<Place> found = active().locate(view);
    if (!found) return refuse(found.error(), &view);
    place = *std::move(found);
    Buffer& buffer = memory_[place.buffer];
    if (!buffer.live) {
      return refuse({ErrorCode::kInvalidProgram, "the temp's scope has closed"}, &view);
    }
    if (const Status status = check(buffer); !status) return refuse(status.error(), &view);
    return {};
  }

  Ruling bind_read(const View& view, Place& place) {
    return bind(view, place,
                [&](const Buffer& buffer) { return check_initialised(buffer, place.view); });
  }

  Ruling bind_all(const Task& task) {
    args_.resize(task.args.size());
    for (std::size_t arg = 0; arg < task.args.size(); ++arg) {
      LOCKSTEP_TRY(bind(task.args[arg], args_[arg], [](const Buffer&) { return Status(); }));
    }
    return {};
  }

  std::unexpected<Refusal> invalid(std::string why) {
    return refuse({ErrorCode::kInvalidProgram, std::move(why)});
  }

  std::unexpected<Refusal> refuse(const Error& error, const View* view = nullptr) {
    Refusal refusal{{error.code}, path_, std::nullopt, waiting_reads_, reads_after_a_stall_};
    std::string& message = refusal.error.message;
    for (std::size_t level = 0; level < path_.size(); ++level) {
      const std::uint32_t number = std::to_underlying(path_[level]);
      const std::string& name = tasks_of(*stack_[level].body)[number]->name;
      message += fmt::format("{} {}{}: ", level == 0 ? "task" : "node", number,
                             name.empty() ? "" : ' ' + excerpt(name));
    }
    if (view != nullptr) {
      refusal.tensor = memory_[active().buffer_of(view->tensor)].tensor->name;
      message += fmt::format("view {} of tensor {}: ", excerpt(view_text(*active().body, *view)),
                             excerpt(*refusal.tensor));
    }
    message += error.message;
    return std::unexpected(std::move(refusal));
  }

  const Program& program_;
  const Observer& observer_;
  std::uint32_t clusters_;
  bool streamed_;
  CallSizes sizes_;
  Memory memory_;
  Tolerances tolerances_;
  std::vector<Activation> stack_;
  std::uint64_t completed_ = 0;
  std::uint64_t expanded_ = 0;
  std::optional<Refusal> deadlock_;
  std::uint32_t waiting_reads_ = 0;
  bool reads_after_a_stall_ = false;
  // Anything may follow from its value, so nothing can be compared.
  bool read_an_inexact_element_ = false;
  // Of the step in hand.
  TaskPath path_;
  std::vector<Scalar> values_;
  std::vector<Place> args_;
};

}  // namespace

Status check_interpretable(const Program& program) {
  std::uint64_t elements = 0;
  for (const Body* body : bodies_of(program)) {
    for (const Tensor& tensor : body->tensors) elements += element_count(tensor.shape);
  }
  if (elements <= kMaxInterpretedElements) return {};
  return fail(
      ErrorCode::kOutOfMemory,
      fmt::format("the tensors hold {} elements, and the reference interpreter's limit is {}",
                  elements, kMaxInterpretedElements));
}

Verdict interpret(const Program& program, const Arch& arch, Runtime runtime,
                  const Observer& observer) {
  if (const Status fits = check_interpretable(program); !fits)
    return std::unexpected(Refusal{fits.error()});
  Verdict verdict = Interpreter(program, arch, runtime, nullptr, observer).run();
  const auto is_exact = [](const Output& output) { return output.tolerances.empty(); };
  if (!verdict || std::ranges::all_of(verdict->outputs, is_exact) ||
      CallSizes(program.graphs).of(program).tasks > kMostTasksForOrder) {
    return verdict;
  }
  // Only a valid program has an order, and it may show that the reductions cannot swap places.
  const Conflicts order = find_conflicts(program);
  return Interpreter(program, arch, runtime, &order, observer).run();
}

}  // namespace lockstep::props
