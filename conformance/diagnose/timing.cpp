#include "conformance/diagnose/timing.h"

#include <algorithm>
#include <array>

namespace lockstep::conformance {
namespace {

class Timings {
 public:
  explicit Timings(const RunRecord& record) : record_(record), tasks_(record.graph.tasks.size()) {
    add_blocks();
    add_fates();
    last_ = follow_level(0, record.graph.top_level, kNoIndex, true);
  }

  [[nodiscard]] std::vector<TaskTiming>& tasks() { return tasks_; }
  // The kernel task that finished last.
  [[nodiscard]] std::uint32_t last() const { return last_; }

 private:
  void add_blocks() {
    const Trace& blocks = record_.blocks;
    for (std::uint32_t index = 0; index < blocks.size(); ++index) {
      TaskTiming& task = tasks_[blocks[index].task];
      if (task.first_block == kNoIndex) task.first_block = task.last_block = index;
      if (blocks[index].start_ns < blocks[task.first_block].start_ns) task.first_block = index;
      if (blocks[index].end_ns > blocks[task.last_block].end_ns) task.last_block = index;
    }
  }

  void add_fates() {
    for (std::size_t index = 0; record_.verdict && index < tasks_.size(); ++index) {
      const bool never_ran = record_.graph.tasks[index].kind == TaskKind::kKernel &&
                             tasks_[index].first_block == kNoIndex;
      const bool has_predicate = record_.graph.tasks[index].predicate != Comparison::kAlways;
      tasks_[index].fate = never_ran && has_predicate ? Fate::kSkipped : Fate::kCompleted;
    }
    for (const TaskEvent& event : record_.activity.tasks) {
      TaskTiming& task = tasks_[event.task];
      if (event.milestone == Milestone::kCallStarted) continue;
      task.completed_ns = event.time_ns;
      if (task.fate == Fate::kSkipped) continue;
      task.fate = event.milestone == Milestone::kSkipped ? Fate::kSkipped : Fate::kCompleted;
    }
    if (record_.activity.failed_task) tasks_[*record_.activity.failed_task].fate = Fate::kFailed;
  }

  [[nodiscard]] std::uint32_t later_of(std::uint32_t left, std::uint32_t right) const {
    if (left == kNoIndex || right == kNoIndex) return std::min(left, right);
    const auto finish = [this](std::uint32_t task) {
      const std::uint64_t end_ns = record_.blocks[tasks_[task].last_block].end_ns;
      return std::pair(std::max(tasks_[task].completed_ns, end_ns), end_ns);
    };
    return finish(left) > finish(right) ? left : right;
  }

  // For the top level or the nodes of one call. Returns the kernel task that finished last.
  std::uint32_t follow_level(std::uint32_t first, std::uint32_t count, std::uint32_t gate,
                             bool has_started) {
    std::uint32_t last = gate;
    for (std::uint32_t index = first; index < first + count; ++index) {
      const GraphTask& task = record_.graph.tasks[index];
      TaskTiming& timing = tasks_[index];
      timing.gate = task.edges.empty() ? gate : kNoIndex;
      bool is_ready = has_started;
      for (const GraphEdge& edge : task.edges) {
        const TaskTiming& producer = tasks_[edge.producer];
        timing.gate = later_of(timing.gate, producer.last);
        is_ready &= producer.fate == Fate::kCompleted || producer.fate == Fate::kSkipped;
      }
      if (is_ready && timing.fate == Fate::kBlocked) {
        timing.fate = task.kind == TaskKind::kJoin ? Fate::kCompleted : Fate::kUnfinished;
      }
      timing.last = timing.first_block != kNoIndex
                        ? index
                        : follow_level(task.first_node, task.nodes, timing.gate, is_ready);
      last = later_of(last, timing.last);
    }
    return last;
  }

  const RunRecord& record_;
  std::vector<TaskTiming> tasks_;
  std::uint32_t last_ = kNoIndex;
};

}  // namespace

std::string_view name_of(Fate fate) {
  constexpr std::array<std::string_view, kFates> kNames{"completed", "skipped", "failed",
                                                        "unfinished", "blocked"};
  return kNames[std::to_underlying(fate)];
}

std::vector<TaskTiming> task_timings(const RunRecord& record) {
  return std::move(Timings(record).tasks());
}

std::vector<std::uint32_t> tasks_at_fault(const RunRecord& record) {
  if (record.activity.failed_task) return {*record.activity.failed_task};
  std::vector<std::uint32_t> stuck;
  if (record.verdict || record.verdict.error().code != ErrorCode::kDeadlock) return stuck;
  const std::vector<TaskTiming> timings = task_timings(record);
  for (std::uint32_t task = 0; task < timings.size(); ++task) {
    if (timings[task].fate == Fate::kUnfinished && timings[task].first_block != kNoIndex) {
      stuck.push_back(task);
    }
  }
  return stuck;
}

std::vector<CriticalStep> critical_path(const RunRecord& record) {
  Timings timings(record);
  std::vector<CriticalStep> path;
  for (std::uint32_t task = timings.last(); task != kNoIndex; task = timings.tasks()[task].gate) {
    path.push_back({task, 0, 0});
  }
  std::ranges::reverse(path);
  std::uint64_t now_ns = 0;
  // Time only goes forward here, even in the trace of a runtime that started a task too early.
  const auto advance_to = [&now_ns](std::uint64_t time_ns) {
    const std::uint64_t before_ns = std::exchange(now_ns, std::max(now_ns, time_ns));
    return now_ns - before_ns;
  };
  for (CriticalStep& step : path) {
    const TaskTiming& timing = timings.tasks()[step.task];
    step.waiting_ns = advance_to(record.blocks[timing.first_block].start_ns);
    step.running_ns = advance_to(record.blocks[timing.last_block].end_ns);
  }
  return path;
}

}  // namespace lockstep::conformance
