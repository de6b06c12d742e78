#include "runtime/schedule/outcome.h"

#include <fmt/format.h>

#include <algorithm>

namespace lockstep {
namespace {

// Names tasks and nodes of a quiet machine.
class Namer {
 public:
  Namer(const RunState& run, const LabelSource& labels) : run_(run), labels_(labels) {}

  // `task 3 (graph "step"): node 1 (kernel "add")`.
  [[nodiscard]] std::string path_of(std::uint32_t frame, std::uint32_t index) const {
    std::string path = local_name(frame, index);
    while (frame != 0) {
      const std::uint32_t call = run_.frames[frame].call;
      frame = run_.tasks[call].frame;
      path = fmt::format("{}: {}", local_name(frame, call - run_.frames[frame].first_task), path);
    }
    return path;
  }

  [[nodiscard]] std::string local_name(std::uint32_t frame, std::uint32_t index) const {
    const LinkedImage& code = *run_.frames[frame].code;
    const TaskRecord& record = code.image.tasks[index];
    std::string_view graph;
    if (record.kind == TaskKind::kGraph) {
      const LinkedImage& callee = run_.linkage->callee_of(code, record);
      graph = callee.image.text_of(callee.header->name);
    }
    return describe_task(code.image, index, labels_ ? labels_(code.header) : nullptr,
                         frame == 0 ? Level::kTask : Level::kNode, graph);
  }

 private:
  const RunState& run_;
  const LabelSource& labels_;
};

class StallReport {
 public:
  StallReport(Machine& machine, const Namer& namer)
      : machine_(machine), run_(machine.run()), namer_(namer) {
    for (frames_.push_back(0); !frames_.empty();) {
      const std::uint32_t frame = frames_.back();
      frames_.pop_back();
      for (std::uint32_t index = 0; index < run_.frames[frame].code->image.tasks.size(); ++index) {
        examine(frame, index);
      }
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

  [[nodiscard]] bool is_retired(std::uint32_t frame, std::uint32_t index) const {
    if (frame == 0 && index >= machine_.resolver().tasks_met()) return false;
    return run_.tasks[run_.frames[frame].first_task + index].first_waiter == TaskState::kRetired;
  }

  // The record that a task waits on, looking through joins.
  [[nodiscard]] std::optional<std::uint32_t> awaited_by(std::uint32_t frame,
                                                        std::uint32_t index) const {
    const Image& image = run_.frames[frame].code->image;
    std::optional<std::uint32_t> awaited;
    do {
      const auto producers = image.producers_of(image.tasks[awaited.value_or(index)]);
      const auto found =
          std::ranges::find_if(producers, [&](auto task) { return !is_retired(frame, task); });
      if (found == producers.end()) break;
      awaited = *found;
    } while (image.tasks[*awaited].kind == TaskKind::kJoin);
    return awaited;
  }

  void examine(std::uint32_t frame, std::uint32_t index) {
    const TaskKind kind = run_.frames[frame].code->image.tasks[index].kind;
    if (kind == TaskKind::kJoin || is_retired(frame, index)) return;
    const std::optional<std::uint32_t> awaited = awaited_by(frame, index);
    const std::uint32_t task = run_.frames[frame].first_task + index;
    if (!awaited && kind == TaskKind::kGraph &&
        (frame != 0 || index < machine_.resolver().tasks_met())) {
      // Its nodes speak for it, if they were expanded.
      const std::uint32_t callee = run_.frame_of_call(task);
      if (run_.frames[callee].nodes_left != kNoIndex) {
        frames_.push_back(callee);
        return;
      }
    }
    ++stuck_;
    std::vector<std::string>& lines = awaited ? followers_ : causes_;
    if (lines.size() == kMostListed) return;
    lines.push_back(fmt::format(
        "\n  {} {}", namer_.path_of(frame, index),
        awaited ? "waits for " + namer_.local_name(frame, *awaited) : hold_up_of(task)));
  }

  [[nodiscard]] std::string hold_up_of(std::uint32_t task) const {
    std::vector<std::uint32_t> cores;
    for (Core& core : machine_.cores()) {
      const Token token = token_of(core.registers.status.at_rest());
      if (core.registers.barrier.at_rest() != Barrier::kNone &&
          core.registers.payload_for(token).task == task) {
        cores.push_back(static_cast<std::uint32_t>(core.id()));
      }
    }
    if (!cores.empty()) {
      return fmt::format(
          "waits on core{} {} at a barrier that its other blocks or lanes never reach",
          cores.size() == 1 ? "" : "s", fmt::join(cores, ", "));
    }
    for (const auto& wait : machine_.resolver().deferred().counter_waits()) {
      if (wait.task != task) continue;
      return fmt::format(
          "waits for a counter to reach {}, and it stays at {}; whatever raises it must not wait "
          "for this task",
          wait.expected, *wait.counter);
    }
    return "is ready, and waits for cores";
  }

  Machine& machine_;
  const RunState& run_;
  const Namer& namer_;
  std::vector<std::uint32_t> frames_;
  std::vector<std::string> causes_;
  std::vector<std::string> followers_;
  std::size_t stuck_ = 0;
};

}  // namespace

Result<std::uint32_t> judge_run(Machine& machine, const LabelSource& labels) {
  const RunState& run = machine.run();
  const Namer namer(run, labels);
  if (run.failure) {
    const auto& [task, block, error] = *run.failure;
    const std::uint32_t frame = run.tasks[task].frame;
    return fail(error.code,
                fmt::format("{}{}: {}", namer.path_of(frame, task - run.frames[frame].first_task),
                            block ? fmt::format(", block {}", *block) : "", error.message));
  }
  if (run.header->done.at_rest() == 0)
    return fail(ErrorCode::kDeadlock, StallReport(machine, namer).text());
  return run.header->completed.at_rest();
}

}  // namespace lockstep
