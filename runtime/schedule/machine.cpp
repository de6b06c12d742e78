#include "runtime/schedule/machine.h"

#include <algorithm>

namespace lockstep {

Machine::Machine(const Arch& arch, Token latest_token)
    : run_(arch), schedulers_(arch.aicpu_threads - 1), cores_(std::size_t{arch.clusters} * kLanes) {
  for (std::uint32_t id = 0; id < cores_.size(); ++id)
    cores_[id].power_on(run_, CoreId{id}, latest_token);
}

void Machine::begin(std::uint32_t schedulers, bool trace) {
  const bool new_split = std::exchange(scheduler_count_, schedulers) != schedulers;
  for (std::uint32_t index = 0; index < schedulers; ++index) {
    if (new_split) schedulers_[index].assign(index, schedulers, cores_);
    schedulers_[index].begin(run_);
  }
  resolver_.begin(run_, schedulers);
  ++run_.number;
  run_.traces = {};
  if (trace) {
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
  Trace trace;
  for (const Trace& events : run_.traces) trace.insert(trace.end(), events.begin(), events.end());
  return trace;
}

}  // namespace lockstep
