// One kernel-mode launch, as operations on three streams.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "runtime/device/slot.h"
#include "runtime/launch/callable.h"

namespace lockstep {

// What a context's launches need on the device. Enqueued and captured launches keep it alive, and
// find the slot gone if the context has closed.
struct LaunchTarget {
  Device* device;
  RunOptions options;
  std::optional<Slot> slot;
  // The first failure of a launch that had begun to be enqueued.
  std::optional<Error> poisoned_by;
  std::uint64_t tasks_completed = 0;
};

// A context's own streams, and the events that all its launches share.
struct LaunchHandles {
  enum Event : std::uint8_t { kStart, kCoresMayStart, kCoresDone, kAicpuDone, kTail, kEvents };

  std::optional<StreamId> aicpu;
  std::optional<StreamId> cores;
  std::array<std::optional<EventId>, kEvents> events;

  // Each makes or releases what is missing or left, so it can be called again after a failure.
  [[nodiscard]] Status create(Streams& streams);
  [[nodiscard]] Status release(Streams& streams);
};

// Enqueues a bound graph behind the caller's stream, and joins it back. It allocates no device
// memory and waits for nothing. After a failure the launch never runs, and no stream is left
// waiting for it.
[[nodiscard]] Status enqueue_launch(const std::shared_ptr<LaunchTarget>& target,
                                    const LaunchHandles& handles, StreamId caller,
                                    LaunchGraph graph);

}  // namespace lockstep
