#include "runtime/schedule/machine.h"

#include <fmt/core.h>

namespace lockstep {

Machine::Machine(const Arch& arch, Token latest_token)
    : arch_(arch),
      schedulers_(arch.aicpu_threads - 1),
      registers_(std::size_t{arch.clusters} * kLanes) {
  for (CoreRegisters& core : registers_) core.power_on(latest_token);
}

void Machine::begin(std::uint32_t schedulers, bool trace) {
  const bool new_split = std::exchange(scheduler_count_, schedulers) != schedulers;
  for (std::uint32_t index = 0; index < schedulers; ++index) {
    if (new_split) schedulers_[index].assign(index, schedulers, registers_);
    schedulers_[index].begin(run_);
  }
  resolver_.begin(run_, schedulers);
  run_.traces = {};
  if (trace) {
    traces_.resize(registers_.size());
    for (Trace& events : traces_) events.clear();
    run_.traces = traces_;
  }
}

Result<std::uint32_t> Machine::outcome(const TaskDescriber& describe) const {
  if (run_.failure) {
    const auto& [payload, error] = *run_.failure;
    return fail(error.code, fmt::format("{}, block {}: {}", describe(payload.task), payload.block,
                                        error.message));
  }
  if (run_.header->done.at_rest() == 0) return fail(ErrorCode::kDeadlock, describe_stall(describe));
  return run_.header->completed.at_rest();
}

std::string Machine::describe_stall(const TaskDescriber& describe) const {
  constexpr std::uint32_t kMostListed = 8;
  const auto unfinished = [&](std::uint32_t task) {
    return task >= resolver_.tasks_met() || run_.tasks[task].first_waiter != TaskState::kRetired;
  };
  std::string report;
  std::uint32_t stuck = 0;
  for (std::uint32_t task = 0; task < run_.tasks.size(); ++task) {
    if (!unfinished(task) || ++stuck > kMostListed) continue;
    const auto producers = run_.image.producers_of(run_.image.tasks[task]);
    const auto awaited = std::ranges::find_if(producers, unfinished);
    report += fmt::format("\n  {} {}", describe(task),
                          awaited == producers.end() ? "is ready, but never finished"
                                                     : "waits for " + describe(*awaited));
  }
  return fmt::format("the device went quiet with {} tasks unfinished{}", stuck, report);
}

Trace Machine::collect_trace() const {
  Trace trace;
  for (const Trace& events : run_.traces) trace.insert(trace.end(), events.begin(), events.end());
  return trace;
}

}  // namespace lockstep
