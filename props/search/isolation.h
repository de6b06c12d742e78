// Runs the harness in a forked child, so that a crash or a hang is a result like any other.
#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "props/oracles/claim.h"
#include "runtime/base/error.h"
#include "runtime/base/probes.h"

namespace lockstep::props {

using Seconds = std::chrono::duration<double>;

// What a child has done. Its parent sees it even if the child dies.
struct ChildProgress {
  std::uint64_t step = 0;
  std::uint64_t schedules = 0;
  std::uint64_t tasks = 0;
  Probes probes;

  // From now, the child is taken to hang once it has used this much processor time. So is one that
  // blocks for several times as long.
  void begin_step(std::uint64_t number, Seconds limit);
};

struct ChildResult {
  ChildProgress progress;
  // Of all its threads, in the system too.
  Seconds processor_time{};
  // What `work` returned, or how the child died.
  std::optional<Mismatch> mismatch;
};

// Nothing else that `work` does reaches the caller, and it must not use a worker that the caller
// made. Fails with kOutOfMemory if there can be no child.
[[nodiscard]] Result<ChildResult> run_in_child(
    const std::function<std::optional<Mismatch>(ChildProgress&)>& work);

}  // namespace lockstep::props
