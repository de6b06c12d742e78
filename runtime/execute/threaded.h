#pragma once

#include <cstdint>
#include <memory>

#include "runtime/execute/orchestrator.h"
#include "runtime/schedule/machine.h"

namespace lockstep {

inline constexpr std::uint32_t kMaxHostThreads = 256;

// Runs a machine's actors on a few host threads, the caller's among them.
//
// Any thread runs any core. The schedulers and the resolver take turns, on whichever thread is
// between kernels. Handing a task to another thread costs more than a short kernel does, so helper
// threads take part only while that pays; see SharingJudge.
class ThreadedExecutor {
 public:
  // Starts `threads` - 1 helpers. The machine must outlive the executor.
  ThreadedExecutor(Machine& machine, std::uint32_t threads);
  ThreadedExecutor(const ThreadedExecutor&) = delete;
  ThreadedExecutor& operator=(const ThreadedExecutor&) = delete;
  ~ThreadedExecutor();

  [[nodiscard]] std::uint32_t threads() const;

  // Returns when the orchestrator has, and all actors are quiet; no helper touches the run after
  // that. The orchestrator runs beside the other actors, and lends its thread to them now and then.
  void run(const Orchestrator& orchestrator);

 private:
  class Pool;
  std::unique_ptr<Pool> pool_;
};

// One per hardware thread, up to 8.
[[nodiscard]] std::uint32_t default_host_threads();

}  // namespace lockstep
