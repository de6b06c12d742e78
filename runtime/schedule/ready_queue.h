#pragma once

#include <array>
#include <cstddef>

#include "runtime/schedule/task_state.h"

namespace lockstep {

struct ReadyEntry {
  TaskState* task;
  std::uint32_t blocks;
  std::uint32_t lane_mask;
};

// The next block to hand out. It only ever moves forward.
struct alignas(std::uint64_t) QueueHead {
  std::uint32_t entry;
  std::uint32_t block;

  friend bool operator==(const QueueHead&, const QueueHead&) = default;
};

// The ready tasks of one shape. The resolver appends, and keeps to itself what does not fit yet.
// Any scheduler claims blocks by moving the head; it must read their entries before that, since the
// resolver may then overwrite them.
struct ReadyQueue {
  // More than all cores can hold, so a full queue is never emptied without a kernel ending.
  static constexpr std::uint32_t kEntries = 256;
  // Positions start just short of their wrap, so that it is an everyday event.
  static constexpr std::uint32_t kFirst = ~std::uint32_t{2};

  Shared<QueueHead> head;
  Shared<std::uint32_t> tail;
  std::array<ReadyEntry, kEntries> entries;

  void clear() {
    head.initialize({kFirst, 0});
    tail.initialize(kFirst);
  }
  [[nodiscard]] ReadyEntry& at(std::uint32_t position) { return entries[position % kEntries]; }
};

// Not positive if `head` has reached or passed `tail`.
constexpr std::int32_t entries_between(QueueHead head, std::uint32_t tail) {
  return static_cast<std::int32_t>(tail - head.entry);
}

static_assert(sizeof(QueueHead) == 8 && offsetof(QueueHead, block) == 4 &&
              sizeof(ReadyEntry) == 16);

}  // namespace lockstep
