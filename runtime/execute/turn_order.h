#pragma once

#include <array>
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
  [[gnu::always_inline]] bool interrupt(Actor running, bool is_swap) {
    if (!has_rival()) return false;
    if (strategy_ == Strategy::kRandom) {
      ++choices_;
      // What was read must have time to change, and to change back.
      if (is_swap && random_.below(swaps_per_stall_) == 0) {
        add_interrupted(running, Pace::kLong);
        return true;
      }
      if (random_.below(accesses_per_interrupt_) != 0) return false;
    } else if (!sends_back(running) &&
               (strategy_ != Strategy::kPct || next_key() >= ranks_[running])) {
      return false;
    }
    add_interrupted(running, Pace::kControl);
    return true;
  }

 private:
  // Delays are log-uniform over a range drawn per seed, so that some seeds have slow kernels, some
  // slow control threads, and most a few steps that take far longer than the rest.
  static constexpr std::uint32_t kMostSpread = 12;
  static constexpr std::uint32_t kShortestNs = 32;
  static constexpr std::uint64_t kActorSlots = 256;
  static_assert(kActors <= kActorSlots);
  // Without time, keys are ranks or places in line, and this marks one that is a time after all.
  static constexpr std::uint64_t kLate = std::uint64_t{1} << 55;
  static constexpr std::uint64_t kNever = ~std::uint64_t{0};

  [[nodiscard]] bool is_timed() const { return strategy_ <= Strategy::kRandom; }
  // Most turns come up soon, so this moves few, and mispredicts less than a heap would.
  void push(std::uint64_t key, Actor actor) {
    const std::uint64_t turn = key * kActorSlots + actor;
    std::uint64_t* place = &turns_[++waiting_];
    for (; place[-1] < turn; --place) *place = place[-1];
    *place = turn;
  }
  std::uint64_t pop() { return turns_[waiting_--]; }
  [[nodiscard]] std::uint64_t next_key() const { return turns_[waiting_] / kActorSlots; }
  [[nodiscard]] bool has_rival() const { return next_key() < kLate; }
  Actor take_untimed();
  // Counts a choice, and says whether the schedule sends the actor to the back there.
  bool sends_back(Actor actor) {
    if (choices_++ < next_change_) return false;
    take_change(actor);
    return true;
  }
  void take_change(Actor actor);
  void add_interrupted(Actor actor, Pace pace);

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
  // The choice at which the next drop or deviation comes.
  std::uint64_t next_change_ = kNever;
  // Of key and actor, the next one last. The first is later than any, and is nobody's.
  std::array<std::uint64_t, kActors + 1> turns_{~std::uint64_t{0}};
  std::uint32_t waiting_ = 0;
};

}  // namespace lockstep
