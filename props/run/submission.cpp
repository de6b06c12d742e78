// The part of LoweredProgram that runs inside an orchestration or a graph body.
#include <fmt/core.h>

#include <algorithm>

#include "props/program/signature.h"
#include "props/program/walk.h"
#include "props/run/host_tensors.h"
#include "props/run/lowered_program.h"
#include "runtime/packet/task_label.h"

namespace lockstep::props {
namespace {

// In the order of Relation.
constexpr std::array kComparisons{Comparison::kEqual,   Comparison::kNotEqual,
                                  Comparison::kLess,    Comparison::kLessOrEqual,
                                  Comparison::kGreater, Comparison::kGreaterOrEqual};

// A line of this file would mean nothing to the program's author.
constexpr Submitter::Site kNoSite;

NewTensor request_for(const Tensor& tensor) {
  const Fill* fill = std::get_if<Fill>(&tensor.contents);
  return {tensor.dtype, to_dims(tensor.shape), tensor.name,
          fill != nullptr ? std::optional(fill->value) : std::nullopt};
}

}  // namespace

// Submits one body once. It is the top level's or a graph's, so one of `top` and `graph` is null.
class LoweredProgram::Submission {
 public:
  Submission(const LoweredProgram& program, const LoweredBody& body, Progress& progress,
             Orchestration* top, GraphBody* graph)
      : program_(program),
        body_(body),
        progress_(progress),
        top_(top),
        graph_(graph),
        to_(top != nullptr ? static_cast<Submitter&>(*top) : *graph) {}

  void submit_body() {
    const Body& source = *body_.source;
    progress_.tasks.clear();
    progress_.tasks.reserve(body_.after.size());
    progress_.tensors.resize(source.params.size() + source.tensors.size());
    for (std::size_t param = 0; param < source.params.size(); ++param) {
      progress_.tensors[param] = graph_->tensor(param);
    }
    submit_scope(source.root);
  }

 private:
  lockstep::Tensor& tensor(TensorIndex index) {
    return progress_.tensors[std::to_underlying(index)];
  }

  lockstep::Tensor view_at(std::size_t position) {
    const LoweredViews::Handle& view = program_.handles_[position];
    return program_.views_.apply(view, tensor(view.tensor));
  }

  void submit_scope(const Scope& scope) {
    for (const TensorIndex index : scope.tensors) {
      if (body_.is_made_by_a_kernel(index)) continue;
      const Tensor& source = body_.source->tensor(index);
      tensor(index) = source.direction == Direction::kTemp ? to_.allocate(request_for(source))
                                                           : top_->tensor(arguments_taken_++);
    }
    for (auto step = scope.steps.begin(); step != scope.steps.end() && !to_.failed();) {
      std::uint32_t taken = 1;
      if (const auto* inner = std::get_if<Scope>(&*step)) {
        const lockstep::Scope open = inner->manual ? to_.manual_scope(kNoSite) : to_.scope(kNoSite);
        submit_scope(*inner);
      } else if (const LoweredStep& lowered = body_.steps[steps_taken_];
                 lowered.plain_in_a_row == 0) {
        ++steps_taken_;
        submit_step(*step, lowered);
      } else {
        taken = lowered.plain_in_a_row;
        submit_plain(std::span(body_.plain_tasks).subspan(plain_tasks_taken_, taken));
        steps_taken_ += taken;
        plain_tasks_taken_ += taken;
      }
      step += taken;
    }
  }

  // What `lockstep bench` mostly times. It reads little but a dense list.
  [[gnu::noinline]] void submit_plain(std::span<const PlainTask> tasks) {
    for (const PlainTask& task : tasks) {
      TaskArgs args;
      for (std::size_t arg = 0; arg < task.views.size() && arg < task.view_count; ++arg) {
        const LoweredViews::Fixed& view = task.views[arg];
        args.add(program_.views_.apply(view, tensor(view.tensor)), task.accesses[arg]);
      }
      if (const KernelTask* extras = task.extras) {
        if (!extras->scalars.empty()) args.add_scalar(std::get<Scalar>(extras->scalars[0]));
        args.name(extras->name).allow_early_dispatch(extras->early_dispatch);
      }
      progress_.tasks.push_back(to_.submit(task.kernel, args, kNoSite).id());
    }
  }

  // Any value but a graph's scalar.
  Scalar number_of(const Value& value) {
    if (const auto* scalar = std::get_if<Scalar>(&value)) return *scalar;
    if (const auto* query = std::get_if<Query>(&value)) return count_of(*query);
    return top_->get(view_at(next_element_++));
  }

  TaskScalar scalar_of(const Value& value) {
    const auto* index = std::get_if<ScalarIndex>(&value);
    return index != nullptr ? graph_->scalar(std::to_underlying(*index)) : number_of(value);
  }

  [[nodiscard]] std::int64_t count_of(Query query) const {
    return query == Query::kClusters ? to_.cluster_count() : to_.vector_core_count();
  }

  // Out of line, so that deep scopes cost little stack.
  [[gnu::noinline]] void submit_step(const Step& source, const LoweredStep& step) {
    if (const auto* write = std::get_if<ElementWrite>(&source)) {
      next_element_ = step.first_view + 1;
      const Scalar value = number_of(write->value);
      top_->set(view_at(step.first_view), value);
      return;
    }
    const Task& task = *step_as<Task>(source);
    const auto* kernel = std::get_if<KernelTask>(&source);
    const std::uint32_t number = size32(progress_.tasks);
    TaskArgs args;
    args.name(task.name);
    add_views(source, task, step, args);
    const bool has_predicate = kernel != nullptr && kernel->predicate;
    next_element_ = step.first_view + task.args.size() + (has_predicate ? 1 : 0);
    for (const Value& value : task.scalars) args.add_scalar(scalar_of(value));
    for (std::size_t at = task.scalars.size(); step.padded && at < kMaxTaskScalars; ++at) {
      args.add_scalar(padding_scalar(at));
    }
    if (has_predicate) {
      args.only_if(view_at(step.first_view + task.args.size()),
                   kComparisons[std::to_underlying(kernel->predicate->relation)],
                   scalar_of(kernel->predicate->constant));
    }
    for (const TaskIndex earlier : body_.after[number]) {
      args.after(progress_.tasks[std::to_underlying(earlier)]);
    }
    if (!step.fault.empty()) {
      const Level level = top_ != nullptr ? Level::kTask : Level::kNode;
      to_.refuse({ErrorCode::kInvalidProgram,
                  fmt::format("{}: {}", describe_task(level, number, "", {.name = task.name}),
                              step.fault)});
    }
    progress_.tasks.push_back(submit_task(source, step, args));
  }

  void add_views(const Step& source, const Task& task, const LoweredStep& step, TaskArgs& args) {
    const auto* dummy = std::get_if<DummyTask>(&source);
    const std::size_t count = step.padded ? kMaxTaskTensors : task.args.size();
    for (std::size_t position = 0; position < count; ++position) {
      const std::size_t arg = step.padded ? position % task.args.size() : position;
      if (step.makes_output && arg + 1 == count) {
        args.add_output(request_for(body_.source->tensor(task.args[arg].tensor)));
        continue;
      }
      const lockstep::Tensor view = view_at(step.first_view + arg);
      if (step.callee != nullptr && !step.callee->tags.empty() && step.callee->tags[arg]) {
        args.add(view, *step.callee->tags[arg]);
      } else if (step.callee != nullptr) {
        args.add_tensors(view);
      } else if (dummy != nullptr) {
        args.add(view, access_of(*dummy, arg));
      } else {
        args.add(view, arg < step.accesses.size() ? step.accesses[arg] : Access::kRead);
      }
      if (std::ranges::find(task.no_dep, arg) != task.no_dep.end()) args.no_dep();
    }
  }

  TaskId submit_task(const Step& source, const LoweredStep& step, TaskArgs& args) {
    if (const auto* task = std::get_if<KernelTask>(&source)) {
      const auto* query = std::get_if<Query>(&task->blocks);
      args.blocks(query != nullptr ? count_of(*query) : std::get<std::int64_t>(task->blocks));
      args.allow_early_dispatch(task->early_dispatch);
      args.sync_start(task->sync_start);
      const Submitted submitted = step.only_kernel != KernelId::kNone
                                      ? to_.submit(step.only_kernel, args, kNoSite)
                                      : to_.submit(step.kernels, args, kNoSite);
      if (step.makes_output) tensor(task->args.back().tensor) = submitted.output();
      return submitted.id();
    }
    if (const auto* call = std::get_if<GraphCall>(&source)) {
      const auto body = [this, &step](GraphBody& graph) {
        Progress progress;
        Submission(program_, *step.callee, progress, nullptr, &graph).submit_body();
      };
      const GraphIdentity identity{{call->graph}, step.callee->hash.value_or(0)};
      return to_.submit_graph(identity, body, {args, kNoSite}).id();
    }
    const auto* allocation = std::get_if<AllocationTask>(&source);
    if (allocation == nullptr) return to_.submit_dummy(args, kNoSite).id();
    for (const TensorIndex index : allocation->tensors) {
      args.add_output(request_for(body_.source->tensor(index)));
    }
    const Submitted submitted = to_.submit_allocation(args, kNoSite);
    for (std::uint32_t output = 0; output < allocation->tensors.size(); ++output) {
      tensor(allocation->tensors[output]) = submitted.output(output);
    }
    return submitted.id();
  }

  const LoweredProgram& program_;
  const LoweredBody& body_;
  Progress& progress_;
  Orchestration* top_;
  GraphBody* graph_;
  Submitter& to_;
  std::size_t steps_taken_ = 0;
  std::size_t plain_tasks_taken_ = 0;
  std::size_t arguments_taken_ = 0;
  std::size_t next_element_ = 0;  // The view that the step's next ElementRead has.
};

Orchestrate LoweredProgram::orchestration() {
  return [this](Orchestration& top) {
    Submission(*this, top_level_, progress_, &top, nullptr).submit_body();
  };
}

}  // namespace lockstep::props
