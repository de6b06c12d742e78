#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <span>

#include "runtime/base/random.h"
#include "runtime/execute/schedule.h"
#include "runtime/schedule/run_state.h"

namespace lockstep {

// Cores come first, then the schedulers and the rest.
using Actor = std::uint32_t;
inline constexpr Actor kFirstScheduler = kMaxCores;
inline constexpr Actor kResolver = kFirstScheduler + kMaxSchedulers;
inline constexpr Actor kCopyEngine = kResolver + 1;
inline constexpr Actor kOrchestrator = kCopyEngine + 1;
inline constexpr std::uint32_t kActors = kOrchestrator + 1;

// Which of the waiting actors goes next under a Strategy, and what the simulated time then is. An
// actor waits at most once at a time.
class TurnOrder {
 public:
  // What an actor is about to do, which decides how long it may take.
  enum class Pace : std::uint8_t { kControl, kKernel, kLong };

  // The schedule must outlive it.
  TurnOrder(const Schedule& schedule, std::uint64_t seed, const Arch& arch);

  [[nodiscard]] bool empty() const { return waiting_ == 0; }
  [[nodiscard]] std::uint64_t now_ns() const { return ticks_ * tick_ns_; }
  [[nodiscard]] std::uint32_t choices() const { return choices_; }

  void add(Actor actor, Pace pace) {
    if (!is_timed()) {
      push(strategy_ == Strategy::kPct ? ranks_[actor] : ++arrivals_, actor);
      return;
    }
    const std::uint32_t range_ns = kShortestNs << random_.below(spreads_[std::to_underlying(pace)]);
    push(ticks_ + 1 + random_.below(range_ns) / tick_ns_, actor);
  }
  // Under every strategy, all else that can happen before then does.
  void add_at(Actor actor, std::uint64_t time_ns);

  Actor take_next() {
    if (!is_timed()) return take_untimed();
    const std::uint64_t turn = pop();
    ticks_ = turn / kActorSlots;
    return turn % kActorSlots;
  }

  // Before an access to shared memory: if the running actor is to wait first, adds it and says so.
  // `is_swap` marks an access that acts on something read earlier.
  bool interrupt(Actor running, bool is_swap);

 private:
  // Delays are log-uniform over a range drawn per seed, so that some seeds have slow kernels, some
  // slow control threads, and most a few steps that take far longer than the rest.
  static constexpr std::uint32_t kMostSpread = 12;
  static constexpr std::uint32_t kShortestNs = 32;
  static constexpr std::uint64_t kActorSlots = 256;
  static_assert(kActors <= kActorSlots);
  // Without time, keys are ranks or places in line, and this marks one that is a time after all.
  static constexpr std::uint64_t kLate = std::uint64_t{1} << 55;

  [[nodiscard]] bool is_timed() const { return strategy_ <= Strategy::kRandom; }
  void push(std::uint64_t key, Actor actor) {
    turns_[waiting_++] = key * kActorSlots + actor;
    std::push_heap(turns_.begin(), turns_.begin() + waiting_, std::greater<>());
  }
  std::uint64_t pop() {
    std::pop_heap(turns_.begin(), turns_.begin() + waiting_, std::greater<>());
    return turns_[--waiting_];
  }
  [[nodiscard]] bool has_rival() const { return !empty() && turns_[0] / kActorSlots < kLate; }
  Actor take_untimed();
  // Counts a choice, and says whether the schedule sends the actor to the back there.
  bool sends_back(Actor actor);

  Strategy strategy_;
  Random random_;
  std::uint64_t tick_ns_;
  std::array<std::uint32_t, 3> spreads_;
  std::uint32_t accesses_per_interrupt_ = 0;
  std::uint32_t swaps_per_stall_ = 0;
  std::uint64_t ticks_ = 0;
  std::uint32_t choices_ = 0;
  std::uint64_t arrivals_ = 0;
  // Those still to come.
  std::span<const Deviation> deviations_;
  std::uint32_t drops_left_ = 0;
  // For kPct. The lowest goes first.
  std::array<std::uint64_t, kActors> ranks_{};
  std::uint32_t next_drop_ = 0;
  // A heap of key and actor.
  std::array<std::uint64_t, kActors> turns_{};
  std::uint32_t waiting_ = 0;
};

}  // namespace lockstep
