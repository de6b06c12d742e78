#pragma once

#include <vector>

#include "runtime/schedule/resolver.h"
#include "runtime/schedule/scheduler.h"

namespace lockstep {

// The actors of one device. Cores stay powered between runs. An executor wakes the schedulers and
// the resolver, then steps the actors until none has anything to do.
class Machine {
 public:
  Machine(const Arch& arch, Token latest_token);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine() = default;

  // Readies the actors for run(), which the caller has restored.
  void begin(std::uint32_t schedulers, const RunOptions& options);
  // Once the actors are quiet, only kernels stuck at a barrier can be left on cores. If there are
  // any, this marks the run as failed and returns true: executing it again then unwinds them.
  [[nodiscard]] bool cancel_stuck_kernels();
  [[nodiscard]] Trace collect_trace() const;
  // Of the latest run, without its scopes, and numbered as during the run.
  [[nodiscard]] Result<RunTrace> latest_trace() const;

  // Direct dispatch, for an executor that runs one core at a time, so that queueing ready tasks for
  // many would gain nothing. Each single task goes from the resolver to the first scheduler,
  // through the handshake with a core, and back. The actors' states are whole whenever
  // run_core(core) is called, and if that returns false they may have been stepped. Afterwards,
  // step the first scheduler and the resolver.
  [[nodiscard]] bool can_dispatch_directly() const {
    // The control threads' phases are about the queues.
    return run_.activity == nullptr && schedulers_[0].is_free();
  }
  template <Environment Env, class RunCore>
  [[gnu::always_inline]] void dispatch_directly(Env& env, const RunCore& run_core) {
    Scheduler& scheduler = schedulers_[0];
    while (TaskState* task = resolver_.take_single(env)) {
      if (!scheduler.run_single(env, *task, run_core)) return;
      resolver_.retire(*task);
    }
  }

  [[nodiscard]] const Arch& arch() const { return run_.arch; }
  [[nodiscard]] RunState& run() { return run_; }
  [[nodiscard]] Resolver& resolver() { return resolver_; }
  [[nodiscard]] std::span<Scheduler> schedulers() { return {schedulers_.data(), scheduler_count_}; }
  [[nodiscard]] std::span<Core> cores() { return cores_; }
  [[nodiscard]] Core& core(CoreId id) { return cores_[static_cast<std::size_t>(id)]; }
  [[nodiscard]] std::uint32_t owner_of(CoreId core) const {
    return static_cast<std::uint32_t>(core) / kLanes % scheduler_count_;
  }

 private:
  void begin_activity(std::uint32_t schedulers, TraceLevel level);

  RunState run_;
  Resolver resolver_;
  std::uint32_t scheduler_count_ = 0;
  std::vector<Scheduler> schedulers_;
  std::vector<Core> cores_;
  std::vector<Trace> traces_;
  Activity activity_;
};

}  // namespace lockstep
