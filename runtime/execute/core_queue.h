#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "runtime/schedule/core_set.h"
#include "runtime/schedule/shared.h"

namespace lockstep {

// The cores that have a token to take. One thread at a time pushes, and any may pop. A core is in
// it at most once, so it never fills.
class CoreQueue {
 public:
  void push(CoreId core) {
    const std::uint64_t tail = tail_.load(std::memory_order_relaxed);
    slots_[tail % kSlots].store(static_cast<std::uint8_t>(core), std::memory_order_relaxed);
    tail_.store(tail + 1, std::memory_order_release);
  }

  std::optional<CoreId> pop() {
    std::uint64_t head = head_.load(std::memory_order_acquire);
    while (head != tail_.load(std::memory_order_acquire)) {
      const CoreId core{slots_[head % kSlots].load(std::memory_order_relaxed)};
      if (head_.compare_exchange_weak(head, head + 1, std::memory_order_acq_rel)) return core;
    }
    return std::nullopt;
  }

  // Both only ever grow.
  [[nodiscard]] std::uint64_t pushed() const { return tail_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t popped() const { return head_.load(std::memory_order_relaxed); }

 private:
  static constexpr std::uint64_t kSlots = 128;
  static_assert(kSlots > kMaxCores);

  std::atomic<std::uint64_t> head_ = 0;
  std::atomic<std::uint64_t> tail_ = 0;
  std::array<std::atomic<std::uint8_t>, kSlots> slots_{};
};

}  // namespace lockstep
