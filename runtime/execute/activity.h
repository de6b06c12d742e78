// What the control threads did in a run, beside the kernels that its Trace holds.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "arch/pmu.h"
#include "runtime/execute/rings.h"
#include "runtime/schedule/trace.h"

namespace lockstep {

// Each comment says what the phase's amount counts.
enum class Phase : std::uint8_t {
  // The orchestrator.
  kSubmit,  // Tasks.
  kWait,    // Nothing. It waits for room in a ring, an element, or the last tasks.
  // A scheduler.
  kComplete,       // Kernels that it found ended.
  kDispatch,       // Cores that it gave a block.
  kEarlyDispatch,  // Cores that it set aside for a task that was not ready, or started for one.
  kDrain,          // Cores that it reserved or started for a sync_start group.
  kGraphPrepare,   // Batches of nodes expanded, and calls activated.
  // The resolver.
  kResolve,    // Tasks looked at or retired.
  kAsyncPoll,  // Completion conditions found to hold.
};
inline constexpr std::uint8_t kPhases = 9;

// Times count from the start of the execution, as in a Trace. A phase that found nothing to do has
// no event.
struct PhaseEvent {
  Phase phase;
  std::uint32_t amount;
  std::uint64_t start_ns;
  std::uint64_t end_ns;

  friend bool operator==(const PhaseEvent&, const PhaseEvent&) = default;
};

enum class Milestone : std::uint8_t {
  // A graph call's producers have all completed.
  kCallStarted,
  // Its predicate did not hold. It completes as well.
  kSkipped,
  kCompleted,
};

struct TaskEvent {
  // As BlockEvent::task.
  std::uint32_t task;
  Milestone milestone;
  std::uint64_t time_ns;

  friend bool operator==(const TaskEvent&, const TaskEvent&) = default;
};

// One kernel execution's counters, as its scheduler collected them.
struct PmuRecord {
  // As in a BlockEvent.
  std::uint32_t task;
  std::uint32_t block;
  Lane lane;
  CoreId core;
  // Zero beyond the chip's counters.
  PmuCounts counts;

  friend bool operator==(const PmuRecord&, const PmuRecord&) = default;
};

// Each list of phases is in order of time.
struct Activity {
  // Empty for a host-built run, whose orchestration is over before the execution starts.
  std::vector<PhaseEvent> orchestrator;
  std::vector<PhaseEvent> resolver;
  std::vector<std::vector<PhaseEvent>> schedulers;
  // Each has the time at which the resolver's phase began.
  std::vector<TaskEvent> tasks;
  // By scheduler. Empty below TraceLevel::kPmu.
  std::vector<std::vector<PmuRecord>> pmu;
  // The task whose kernel failed the run.
  std::optional<std::uint32_t> failed_task;

  friend bool operator==(const Activity&, const Activity&) = default;
};

// All that was traced of one run.
struct RunTrace {
  Trace blocks;
  Activity activity;
  std::vector<ScopeEvent> scopes;
};

}  // namespace lockstep
