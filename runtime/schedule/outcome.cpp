#include "runtime/schedule/outcome.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

namespace lockstep {
namespace {

std::string_view name_of(const DefinitionView& graph) {
  return graph.image.text_of(graph.header->name);
}

std::string local_name(const StreamedTask& task) {
  return describe_streamed_task(task.submission, task.record->kind, task.kernels,
                                task.callee != nullptr ? task.callee->code : nullptr, task.label);
}

std::string local_name(const TaskState& task, const LabelSource& labels) {
  const Frame& frame = *task.frame;
  if (frame.is_streamed()) return local_name(as_streamed(task));
  const LinkedImage& code = *frame.code;
  const bool is_call = task.record->kind == TaskKind::kGraph;
  return describe_task(code.image, static_cast<std::uint32_t>(&task - frame.place.tasks),
                       labels ? labels(code.header) : nullptr,
                       frame.call == nullptr ? Level::kTask : Level::kNode,
                       is_call ? name_of(frame.linkage->callee_of(code, *task.record)) : "");
}

// `task 3 (graph "step"): node 1 (kernel "add")`.
std::string path_of(const TaskState& task, const LabelSource& labels) {
  const TaskState* call = task.frame->call;
  return (call != nullptr ? path_of(*call, labels) + ": " : "") + local_name(task, labels);
}

class StallReport {
 public:
  StallReport(Machine& machine, std::span<const TaskState* const> top_level,
              const LabelSource& labels)
      : machine_(machine), labels_(labels) {
    for (const TaskState* task : top_level) examine(*task);
    while (!frames_.empty()) {
      const Frame& frame = *frames_.front();
      frames_.pop_front();
      for (const TaskState& node : std::span(frame.place.tasks, frame.code->image.tasks.size()))
        examine(node);
    }
  }

  // The tasks that hold up the rest come first.
  [[nodiscard]] std::string text() const {
    const std::size_t unlisted = stuck_ - causes_.size() - followers_.size();
    return fmt::format("the device went quiet with {} unfinished:{}{}{}",
                       stuck_ == 1 ? "1 task" : fmt::format("{} tasks", stuck_),
                       fmt::join(causes_, ""), fmt::join(followers_, ""),
                       unlisted == 0 ? "" : fmt::format("\n  and {} more", unlisted));
  }

 private:
  static constexpr std::size_t kMostListed = 32;

  // The task that this one waits on, looking through joins.
  [[nodiscard]] const TaskState* awaited_by(const TaskState& task) const {
    for (std::uint32_t edge = 0; edge < task.record->edge_count; ++edge) {
      const TaskState* producer = machine_.resolver().unfinished_producer(task, edge);
      if (producer == nullptr) continue;
      const TaskState* behind =
          producer->record->kind == TaskKind::kJoin ? awaited_by(*producer) : nullptr;
      return behind != nullptr ? behind : producer;
    }
    return nullptr;
  }

  void examine(const TaskState& task) {
    const TaskKind kind = task.record->kind;
    if (kind == TaskKind::kJoin || task.is_retired()) return;
    const TaskState* awaited = awaited_by(task);
    // A call's nodes speak for it, if they were expanded.
    if (awaited == nullptr && kind == TaskKind::kGraph &&
        callee_frame(task).nodes_left != kNoIndex) {
      frames_.push_back(&callee_frame(task));
      return;
    }
    ++stuck_;
    std::vector<std::string>& lines = awaited != nullptr ? followers_ : causes_;
    if (lines.size() == kMostListed) return;
    lines.push_back(fmt::format(
        "\n  {} {}", path_of(task, labels_),
        awaited != nullptr ? "waits for " + local_name(*awaited, labels_) : hold_up_of(task)));
  }

  [[nodiscard]] std::string hold_up_of(const TaskState& task) const {
    std::vector<std::uint32_t> cores;
    for (Core& core : machine_.cores()) {
      const Token token = token_of(core.registers.status.at_rest());
      if (core.registers.barrier.at_rest() != Barrier::kNone &&
          core.registers.payload_for(token).task == &task) {
        cores.push_back(static_cast<std::uint32_t>(core.id()));
      }
    }
    if (!cores.empty()) {
      return fmt::format(
          "waits on core{} {} at a barrier that its other blocks or lanes never reach",
          cores.size() == 1 ? "" : "s", fmt::join(cores, ", "));
    }
    for (const auto& wait : machine_.resolver().deferred().counter_waits()) {
      if (wait.task != &task) continue;
      return fmt::format(
          "waits for a counter to reach {}, and it stays at {}; whatever raises it must not wait "
          "for this task",
          wait.expected, *wait.counter);
    }
    return "is ready, and waits for cores";
  }

  Machine& machine_;
  const LabelSource& labels_;
  std::deque<const Frame*> frames_;
  std::vector<std::string> causes_;
  std::vector<std::string> followers_;
  std::size_t stuck_ = 0;
};

}  // namespace

std::string describe_streamed_task(std::uint32_t submission, TaskKind kind,
                                   const std::array<const KernelSpec*, kLanes>& kernels,
                                   const DefinitionView* callee, const TaskLabel& label) {
  std::array<std::string_view, kLanes> names;
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) {
    if (kernels[lane] != nullptr) names[lane] = kernels[lane]->name;
  }
  if (callee != nullptr) names[0] = name_of(*callee);
  return describe_task(Level::kTask, submission, describe_work(kind, names), label);
}

Status check_no_failure(const RunState& run, const LabelSource& labels) {
  if (!run.failure) return {};
  const auto& [task, block, error] = *run.failure;
  return fail(error.code,
              fmt::format("{}{}: {}", path_of(*task, labels),
                          block ? fmt::format(", block {}", *block) : "", error.message));
}

std::string describe_stall(Machine& machine, std::span<const TaskState* const> top_level,
                           const LabelSource& labels) {
  return StallReport(machine, top_level, labels).text();
}

Result<std::uint32_t> judge_run(Machine& machine, const LabelSource& labels) {
  const RunState& run = machine.run();
  LOCKSTEP_TRY(check_no_failure(run, labels));
  if (run.header->done.at_rest() != 0) return run.header->completed.at_rest();
  std::vector<const TaskState*> met;
  for (const TaskState& task : std::span(run.root->place.tasks, machine.resolver().tasks_met()))
    met.push_back(&task);
  return fail(ErrorCode::kDeadlock, describe_stall(machine, met, labels));
}

}  // namespace lockstep
