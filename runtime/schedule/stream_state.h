// What a streamed run's orchestrator shares with the resolver.
#pragma once

#include <array>
#include <cstddef>

#include "runtime/execute/rings.h"
#include "runtime/packet/task_label.h"
#include "runtime/schedule/task_state.h"

namespace lockstep {

// A ring, and a position among all the tasks that it has ever held. No two tasks share one, however
// often the ring wraps.
class StreamedId {
 public:
  StreamedId() = default;
  StreamedId(std::uint32_t ring, std::uint64_t position) : bits_(position * kRings + ring) {}

  [[nodiscard]] std::uint32_t ring() const { return bits_ % kRings; }
  [[nodiscard]] std::uint64_t position() const { return bits_ / kRings; }

 private:
  std::uint64_t bits_;
};

// A task in a ring. Its arguments, its dependency records and a call's nodes lie behind it. All of
// it is the orchestrator's until it is published, and again once the ring's watermark has passed.
struct StreamedTask : TaskState {
  static constexpr std::uint8_t kNoBerth = 0xFF;

  Frame own_frame;
  TaskRecord own_record;
  std::array<const KernelSpec*, kLanes> kernels;
  // The dependency records.
  const StreamedId* producers;
  // For a graph call.
  Frame* callee;
  // Set by the resolver, which may be long before the watermark passes.
  Shared<std::uint64_t> completed;

  // For messages.
  TaskLabel label;
  std::uint32_t submission;

  bool allows_early_dispatch;
  // The resolver's: whether it has left for the cores, and where it is offered early.
  bool released;
  std::uint8_t berth;
};

// For a task whose frame is_streamed().
// NOLINTBEGIN(cppcoreguidelines-pro-type-static-cast-downcast): the frame says which it is.
inline StreamedTask& as_streamed(TaskState& task) { return static_cast<StreamedTask&>(task); }
inline const StreamedTask& as_streamed(const TaskState& task) {
  return static_cast<const StreamedTask&>(task);
}
// NOLINTEND(cppcoreguidelines-pro-type-static-cast-downcast)

struct RingHeader {
  // Written by the orchestrator: how many tasks it has published.
  alignas(kCacheLine) Shared<std::uint64_t> submitted;
  // Written by the resolver: all tasks before this position have completed, and no actor will touch
  // them again.
  alignas(kCacheLine) Shared<std::uint64_t> watermark;
  // Fixed for a run.
  alignas(kCacheLine) StreamedTask** slots;
  std::uint64_t slot_mask;
  RingSize size;

  [[nodiscard]] StreamedTask*& slot(std::uint64_t position) const {
    return slots[position & slot_mask];
  }
};

// Follows the SharedHeader of a streamed run. Results return through tensor arguments, never here.
struct StreamHeader {
  std::array<RingHeader, kRings> rings;
  // The resolver raises this after it has completed tasks or moved a watermark.
  alignas(kCacheLine) Shared<std::uint64_t> progress;
  // The orchestrator sleeps until `progress` has come this far.
  alignas(kCacheLine) Shared<std::uint64_t> awaited_progress;
};

static_assert(sizeof(StreamedId) == 8);
static_assert(sizeof(RingHeader) == 192 && offsetof(RingHeader, watermark) == 64 &&
              offsetof(RingHeader, slots) == 128 && offsetof(RingHeader, slot_mask) == 136 &&
              offsetof(RingHeader, size) == 144 && sizeof(RingSize) == 24);
static_assert(sizeof(StreamHeader) == 896 && offsetof(StreamHeader, progress) == 768 &&
              offsetof(StreamHeader, awaited_progress) == 832);

}  // namespace lockstep
