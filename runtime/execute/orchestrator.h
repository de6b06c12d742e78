// The seam between an executor and a streamed run's orchestrator.
//
// The orchestrator is the one actor that may block, since it runs the user's code. It has the
// caller's thread and stack, and the other actors run inside its calls here, or on other threads.
#pragma once

#include <cstdint>
#include <functional>

#include "runtime/schedule/shared.h"

namespace lockstep {

class OrchestratorPort {
 public:
  // As an Env's.
  virtual std::uint64_t load(Shared<std::uint64_t>& cell) = 0;
  virtual void store(Shared<std::uint64_t>& cell, std::uint64_t value) = 0;
  [[nodiscard]] virtual std::uint64_t now_ns() const = 0;

  // After it has published a task.
  virtual void announce() = 0;
  // Wakes the resolver, and waits to be woken by it. False if all went quiet instead.
  virtual bool sleep() = 0;

 protected:
  ~OrchestratorPort() = default;
};

// Must not throw. Empty for a run of a packet.
using Orchestrator = std::function<void(OrchestratorPort&)>;

}  // namespace lockstep
