// What became of each task in a run, and the chain of tasks that set its length.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "conformance/diagnose/record.h"

namespace lockstep::conformance {

enum class Fate : std::uint8_t {
  kCompleted,
  // Its predicate did not hold.
  kSkipped,
  // Its kernel failed the run.
  kFailed,
  // Its producers completed, and it did not. In a deadlock, these hold up the rest.
  kUnfinished,
  // Some producer never completed.
  kBlocked,
};
inline constexpr std::uint8_t kFates = 5;

// For example "unfinished".
[[nodiscard]] std::string_view name_of(Fate fate);

struct TaskTiming {
  Fate fate = Fate::kBlocked;
  // Indices into the record's blocks: the first to start and the last to end. kNoIndex if none ran.
  std::uint32_t first_block = kNoIndex;
  std::uint32_t last_block = kNoIndex;
  // When the runtime saw it complete, if the record says.
  std::uint64_t completed_ns = 0;
  // The kernel task that finished last among those that it waited for, through calls, joins and
  // tasks that used no core. kNoIndex if there is none.
  std::uint32_t gate = kNoIndex;
  // The same for a task that waits for this one alone.
  std::uint32_t last = kNoIndex;
};

// By task.
[[nodiscard]] std::vector<TaskTiming> task_timings(const RunRecord& record);

// For a failed run: the task whose kernel failed, or those that hold up a deadlock.
[[nodiscard]] std::vector<std::uint32_t> tasks_at_fault(const RunRecord& record);

struct CriticalStep {
  std::uint32_t task;
  // From the end of the step before, or the start of the execution, to the start of its first
  // block: scheduling, busy cores, deferred completion and a streaming orchestrator.
  std::uint64_t waiting_ns;
  // From then to the end of its last block.
  std::uint64_t running_ns;
};

// The kernel task that finished last, preceded by its gate, and so on back. This is the path of
// this run's schedule, and another schedule may have another.
[[nodiscard]] std::vector<CriticalStep> critical_path(const RunRecord& record);

}  // namespace lockstep::conformance
