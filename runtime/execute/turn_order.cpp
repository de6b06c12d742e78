#include "runtime/execute/turn_order.h"

#include <algorithm>

namespace lockstep {
namespace {

// A run's length is not known beforehand, so distances of all scales are tried.
std::uint32_t draw_distance(Random& random) { return 1 + random.below(16U << random.below(9)); }

}  // namespace

TurnOrder::TurnOrder(const Schedule& schedule, std::uint64_t seed, const Arch& arch)
    : strategy_(schedule.strategy),
      random_(seed),
      tick_ns_(std::max<std::uint64_t>(1, 1'000'000'000 / arch.counter_hz)),
      spreads_{1 + random_.below(kMostSpread), 1 + random_.below(kMostSpread), kMostSpread} {
  if (strategy_ == Strategy::kRandom) {
    accesses_per_interrupt_ = 2U << random_.below(7);
    swaps_per_stall_ = 1U << random_.below(6);
  }
  if (strategy_ == Strategy::kScripted && !schedule.deviations.empty()) {
    deviations_ = schedule.deviations;
    next_change_ = deviations_.front().point;
  }
  if (strategy_ != Strategy::kPct) return;
  for (std::uint64_t& rank : ranks_) rank = random_.below(kNoIndex);
  // Dropped actors come after all of those.
  arrivals_ = kNoIndex;
  drops_left_ = schedule.drops;
  if (drops_left_ != 0) next_change_ = draw_distance(random_);
}

void TurnOrder::add_at(Actor actor, std::uint64_t time_ns) {
  push(std::max(ticks_, time_ns / tick_ns_) + 1 + (is_timed() ? 0 : kLate), actor);
}

void TurnOrder::take_change(Actor actor) {
  if (strategy_ == Strategy::kPct) {
    ranks_[actor] = ++arrivals_;
    next_change_ = --drops_left_ == 0 ? kNever : next_change_ + draw_distance(random_);
  } else {
    deviations_ = deviations_.subspan(1);
    next_change_ = deviations_.empty() ? kNever : deviations_.front().point;
  }
}

void TurnOrder::add_interrupted(Actor actor, Pace pace) { add(actor, pace); }

Actor TurnOrder::take_untimed() {
  for (;;) {
    const std::uint64_t turn = pop();
    const Actor actor = turn % kActorSlots;
    if (has_rival() && sends_back(actor)) {
      add(actor, Pace::kControl);
      continue;
    }
    const std::uint64_t key = turn / kActorSlots;
    ticks_ = std::max(ticks_ + 1, key < kLate ? 0 : key - kLate);
    return actor;
  }
}

}  // namespace lockstep
