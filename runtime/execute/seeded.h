#pragma once

#include <memory>

#include "runtime/execute/options.h"
#include "runtime/execute/orchestrator.h"
#include "runtime/schedule/machine.h"

namespace lockstep {

// Runs a machine's actors on the calling thread, in simulated time. The seed and the Schedule
// decide every turn, so they give the same run on every host.
class SeededExecutor {
 public:
  // The machine must outlive the executor.
  explicit SeededExecutor(Machine& machine);
  SeededExecutor(const SeededExecutor&) = delete;
  SeededExecutor& operator=(const SeededExecutor&) = delete;
  ~SeededExecutor();

  // Returns when the orchestrator has, and all actors are quiet. It can throw std::bad_alloc only
  // before any has started.
  ScheduleLog run(std::uint64_t seed, const Schedule& schedule, const Orchestrator& orchestrator);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace lockstep
