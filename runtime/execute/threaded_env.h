// How the actors reach memory, each other and the time, on host threads.
#pragma once

#include <algorithm>
#include <ctime>
#include <utility>

#include "runtime/execute/core_queue.h"

namespace lockstep {

inline std::uint64_t read_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

// Adds up the time spent in runs. One thread starts and stops it, and any may read it.
class Stopwatch {
 public:
  void start() { set((read_ns(CLOCK_MONOTONIC) - ns()) << 1 | 1); }
  void stop() { set(ns() << 1); }
  [[nodiscard]] std::uint64_t ns() const {
    const std::uint64_t state = state_.load(std::memory_order_relaxed);
    return state % 2 == 0 ? state >> 1 : read_ns(CLOCK_MONOTONIC) - (state >> 1);
  }

 private:
  void set(std::uint64_t state) { state_.store(state, std::memory_order_relaxed); }

  // Above a bit for whether it runs: the sum, or else the time at which that would have been 0.
  std::atomic<std::uint64_t> state_ = 0;
};

// Holds all that a wake-up changes, and what it reads is fixed for a run.
class ThreadedEnv : public AtomicAccess {
 public:
  // Only control actors update queue heads, lists and counts, and they take turns, so these need no
  // locked instruction.
  using AtomicAccess::replace;
  static bool replace(Shared<QueueHead>& head, QueueHead expected, QueueHead desired) {
    return replace_in_turn(head, expected, desired);
  }
  template <class T>
  static bool replace(Shared<T*>& head, T* expected, T* desired) {
    return replace_in_turn(head, expected, desired);
  }
  template <class T>
  static bool replace_in_turn(Shared<T>& cell, T expected, T desired) {
    if (load(cell) != expected) return false;
    store(cell, desired);
    return true;
  }
  template <class T>
  static T exchange(Shared<T>& cell, std::type_identity_t<T> value) {
    const T old = load(cell);
    store(cell, value);
    return old;
  }
  static std::uint32_t add(Shared<std::uint32_t>& count, std::uint32_t amount) {
    const std::uint32_t sum = load(count) + amount;
    store(count, sum);
    return sum;
  }
  static std::uint32_t decrement(Shared<std::uint32_t>& count) { return add(count, ~0U); }

  // Control actors call these, so the baton guards them.
  void wake_core(CoreId core) {
    woken.store(woken.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    if (std::exchange(takes_a_core, false))
      own_core = core;
    else
      cores.push(core);
  }
  void wake_schedulers() { schedulers_awake = true; }
  void offer_work() { work_offered = true; }
  void wake_resolver() { resolver_awake = true; }
  void wake_copy_engine() { copy_engine_awake = true; }
  void wake_orchestrator() { orchestrator_awake = true; }
  // A thread that has run a core always polls the schedulers before it rests.
  static void wake_owner_of(CoreId /*core*/) {}
  [[nodiscard]] bool any_awake() const {
    return schedulers_awake || resolver_awake || copy_engine_awake;
  }
  [[nodiscard]] std::uint64_t now_ns() const { return read_ns(clock) - origin_ns; }

  CoreQueue cores;
  // The first core of a turn goes to the thread that takes it, unless that is leaving. No other can
  // then snatch a chain's next task, and move the chain to its own cache.
  bool takes_a_core = false;
  std::optional<CoreId> own_core;
  // Counts the calls of wake_core().
  std::atomic<std::uint64_t> woken = 0;
  bool schedulers_awake = false;
  bool work_offered = false;
  bool resolver_awake = false;
  bool copy_engine_awake = false;
  bool orchestrator_awake = false;

  alignas(kCacheLine) clockid_t clock = CLOCK_MONOTONIC;
  std::uint64_t origin_ns = 0;
};

// For direct dispatch, after which the executor steps the actors that it concerns. One thread uses
// it.
class DirectEnv : public AtomicAccess {
 public:
  // From this timeout on, an untraced run's kernels are timed to within a second.
  static constexpr std::uint64_t kLongTimeoutNs = 30'000'000'000;

  DirectEnv(const ThreadedEnv& env, bool counts_seconds)
      : env_(env),
        second_(counts_seconds ? std::time(nullptr) : kExact),
        read_ns_(env.now_ns()),
        now_ns_(read_ns_) {}

  static void wake_core(CoreId /*core*/) {}
  static void wake_owner_of(CoreId /*core*/) {}
  static void wake_schedulers() {}
  static void offer_work() {}
  static void wake_resolver() {}
  static void wake_copy_engine() {}
  static void wake_orchestrator() {}

  // Even the coarse clock costs half of a short task, and the calendar's seconds far less.
  [[nodiscard]] std::uint64_t now_ns() {
    if (std::time(nullptr) != second_) [[unlikely]]
      advance();
    return now_ns_;
  }

 private:
  static constexpr std::time_t kExact = -2;

  [[gnu::noinline]] void advance() {
    // Up to a second may have passed before the kernel began, and is not held against it.
    const std::uint64_t unseen_ns = second_ == kExact ? 0 : 1'000'000'000;
    if (second_ != kExact) second_ = std::time(nullptr);
    const std::uint64_t before_ns = std::exchange(read_ns_, env_.now_ns());
    now_ns_ += std::max(read_ns_ - before_ns, unseen_ns) - unseen_ns;
  }

  const ThreadedEnv& env_;
  std::time_t second_;
  std::uint64_t read_ns_;
  std::uint64_t now_ns_;
};

}  // namespace lockstep
