#include "runtime/execute/seeded.h"

#include <algorithm>
#include <bitset>
#include <functional>

#include "runtime/base/random.h"

namespace lockstep {
namespace {

// Cores come first, then the schedulers, the resolver and the copy engine.
using Actor = std::uint32_t;
constexpr Actor kFirstScheduler = kMaxCores;
constexpr Actor kResolver = kFirstScheduler + kMaxSchedulers;
constexpr Actor kCopyEngine = kResolver + 1;
constexpr std::uint32_t kActors = kCopyEngine + 1;

class SeededEnv : public AtomicAccess {
 public:
  SeededEnv(Machine& machine, std::uint64_t seed)
      : machine_(machine),
        random_(seed),
        tick_ns_(std::max<std::uint64_t>(1, 1'000'000'000 / machine.arch().counter_hz)),
        control_spread_(1 + random_.below(kMostSpread)),
        kernel_spread_(1 + random_.below(kMostSpread)) {}

  void wake_core(CoreId core) { wake(static_cast<Actor>(core), control_spread_); }
  void wake_owner_of(CoreId core) {
    wake(kFirstScheduler + machine_.owner_of(core), control_spread_);
  }
  void wake_schedulers() {
    for (Actor index = 0; index < machine_.schedulers().size(); ++index) {
      wake(kFirstScheduler + index, control_spread_);
    }
  }
  void offer_work() { wake_schedulers(); }
  void wake_resolver() { wake(kResolver, control_spread_); }
  void wake_copy_engine() { wake(kCopyEngine, kMostSpread); }
  [[nodiscard]] std::uint64_t now_ns() const { return ticks_ * tick_ns_; }

  void run() {
    wake_resolver();
    wake_schedulers();
    while (queued_ > 0) {
      std::pop_heap(queue_.begin(), queue_.begin() + queued_, std::greater<>());
      const std::uint64_t event = queue_[--queued_];
      const auto actor = static_cast<Actor>(event % kEventsPerTick);
      ticks_ = event / kEventsPerTick;
      awake_[actor] = false;
      if (actor == kCopyEngine)
        machine_.run().copy_engine.step(*this);
      else if (actor == kResolver)
        machine_.resolver().step(*this);
      else if (actor >= kFirstScheduler)
        machine_.schedulers()[actor - kFirstScheduler].step(*this);
      else
        step_core(actor);
    }
  }

 private:
  // Delays are log-uniform over a range drawn per seed, so that some seeds have slow kernels, some
  // slow control threads, and most a few steps that take far longer than the rest.
  static constexpr std::uint32_t kMostSpread = 12;
  static constexpr std::uint32_t kShortestNs = 32;
  static constexpr std::uint64_t kEventsPerTick = 256;
  static_assert(kActors <= kEventsPerTick);

  void wake(Actor actor, std::uint32_t spread) {
    if (awake_[actor]) return;
    awake_[actor] = true;
    const std::uint32_t range_ns = kShortestNs << random_.below(spread);
    const std::uint64_t due = ticks_ + 1 + random_.below(range_ns) / tick_ns_;
    queue_[queued_++] = due * kEventsPerTick + actor;
    std::push_heap(queue_.begin(), queue_.begin() + queued_, std::greater<>());
  }

  // A kernel takes effect at its end, so a consumer that starts too early sees old bytes.
  void step_core(Actor actor) {
    Core& core = machine_.core(CoreId{actor});
    if (core.can_execute(*this)) core.execute(*this);
    if (core.accept(*this, now_ns())) wake(actor, kernel_spread_);
  }

  Machine& machine_;
  Random random_;
  std::uint64_t tick_ns_;
  std::uint32_t control_spread_;
  std::uint32_t kernel_spread_;
  std::uint64_t ticks_ = 0;
  std::bitset<kActors> awake_;
  // A heap of due time and actor.
  std::array<std::uint64_t, kActors> queue_{};
  std::uint32_t queued_ = 0;
};

}  // namespace

void run_seeded(Machine& machine, std::uint64_t seed) { SeededEnv(machine, seed).run(); }

}  // namespace lockstep
