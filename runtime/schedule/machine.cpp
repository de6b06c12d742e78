#include "runtime/schedule/machine.h"

#include <algorithm>

namespace lockstep {

Machine::Machine(const Arch& arch, Token latest_token)
    : run_(arch), schedulers_(arch.aicpu_threads - 1), cores_(std::size_t{arch.clusters} * kLanes) {
  for (std::uint32_t id = 0; id < cores_.size(); ++id)
    cores_[id].power_on(run_, CoreId{id}, latest_token);
}

// The lists keep their storage from run to run.
void Machine::begin_activity(std::uint32_t schedulers, TraceLevel level) {
  run_.activity = nullptr;
  run_.activity_is_incomplete.store(false, std::memory_order_relaxed);
  if (level == TraceLevel::kBlocks) return;
  activity_.schedulers.resize(schedulers);
  activity_.pmu.resize(level == TraceLevel::kPmu ? schedulers : 0);
  for (auto& events : activity_.schedulers) events.clear();
  for (auto& records : activity_.pmu) records.clear();
  activity_.orchestrator.clear();
  activity_.resolver.clear();
  activity_.tasks.clear();
  activity_.failed_task.reset();
  run_.activity = &activity_;
}

void Machine::begin(std::uint32_t schedulers, const RunOptions& options) {
  begin_activity(schedulers, options.trace ? options.trace_level : TraceLevel::kBlocks);
  const bool new_split = std::exchange(scheduler_count_, schedulers) != schedulers;
  for (std::uint32_t index = 0; index < schedulers; ++index) {
    if (new_split) schedulers_[index].assign(index, schedulers, cores_);
    schedulers_[index].begin(run_);
  }
  resolver_.begin(run_, schedulers);
  ++run_.number;
  run_.traces = {};
  if (options.trace) {
    traces_.resize(cores_.size());
    for (Trace& events : traces_) events.clear();
    run_.traces = traces_;
  }
}

bool Machine::cancel_stuck_kernels() {
  const auto has_kernel = [](const Scheduler& scheduler) { return scheduler.cores().any_busy(); };
  if (std::ranges::none_of(schedulers(), has_kernel)) return false;
  run_.header->failed.initialize(1);
  return true;
}

Trace Machine::collect_trace() const {
  std::size_t count = 0;
  for (const Trace& events : run_.traces) count += events.size();
  Trace trace;
  trace.reserve(count);
  for (const Trace& events : run_.traces) trace.insert(trace.end(), events.begin(), events.end());
  return trace;
}

Result<RunTrace> Machine::latest_trace() const {
  if (run_.activity_is_incomplete.load(std::memory_order_relaxed))
    return fail(ErrorCode::kOutOfMemory, "the host's memory ran out while the run was traced");
  return RunTrace{collect_trace(), run_.activity != nullptr ? activity_ : Activity()};
}

}  // namespace lockstep
