#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <utility>

#include "runtime/schedule/core_set.h"
#include "runtime/schedule/shared.h"

namespace lockstep {

// The cores that have a token to take. One thread at a time pushes, and any may pop. A core is in
// it at most once, so it never fills.
class alignas(kCacheLine) CoreQueue {
 public:
  void push(CoreId core) {
    slots_[count_ % kSlots].store(static_cast<std::uint8_t>(core), std::memory_order_relaxed);
    tail_.store(++count_ << kIdBits | std::to_underlying(core), std::memory_order_release);
  }

  // Calls expect(core) with each that it tries for.
  template <class Expect>
  std::optional<CoreId> pop(const Expect& expect) {
    for (std::uint64_t head = head_.load(std::memory_order_acquire);;) {
      const std::uint64_t tail = tail_.load(std::memory_order_acquire);
      if (head == tail >> kIdBits) return std::nullopt;
      const CoreId core{head + 1 == tail >> kIdBits
                            ? static_cast<std::uint8_t>(tail)
                            : slots_[head % kSlots].load(std::memory_order_relaxed)};
      expect(core);
      if (head_.compare_exchange_weak(head, head + 1, std::memory_order_acq_rel)) return core;
    }
  }

  [[nodiscard]] bool empty() const {
    return head_.load(std::memory_order_relaxed) ==
           tail_.load(std::memory_order_relaxed) >> kIdBits;
  }

 private:
  static constexpr std::uint64_t kSlots = 128;
  static_assert(kSlots > kMaxCores);

  static constexpr std::uint32_t kIdBits = 8;

  std::atomic<std::uint64_t> head_ = 0;
  // The count of pushes, above the newest core. A waiting thread then needs only this cache line.
  std::atomic<std::uint64_t> tail_ = 0;
  // The pushers' own copy of that count.
  alignas(kCacheLine) std::uint64_t count_ = 0;
  alignas(kCacheLine) std::array<std::atomic<std::uint8_t>, kSlots> slots_{};
};

}  // namespace lockstep
