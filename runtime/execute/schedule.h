// What the seeded executor can be told to do, beyond following its seed.
#pragma once

#include <cstdint>
#include <vector>

namespace lockstep {

// How the next actor is chosen. All but the first also interrupt the schedulers, the resolver and
// the orchestrator at each access to shared memory.
enum class Strategy : std::uint8_t {
  // Whole steps, each after a delay drawn from the seed.
  kTimed,
  // The same delays, and a chance of another at each access; of a long one, before a
  // compare-and-swap.
  kRandom,
  // Probabilistic concurrency testing: the actor of highest priority runs, and at a few drawn
  // points it drops to the lowest.
  kPct,
  // Actors run in the order in which they were woken, except at the listed deviations.
  kScripted,
};

// At the run's `point`th choice, counted from 0, the actor whose turn it is goes to the back of the
// queue. A choice is any step or access at which another actor could go on instead.
struct Deviation {
  std::uint32_t point;

  friend auto operator<=>(const Deviation&, const Deviation&) = default;
};

// Befalls the run's `block`th kernel execution, counted from 0 in order of starting.
struct KernelFault {
  enum class Kind : std::uint8_t {
    // It takes nine tenths of the kernel timeout, which changes no result.
    kSlow,
    // The copy engine stops for as long, which changes no result either.
    kLateCompletions,
    // The run fails with kKernelFailed.
    kFails,
    // It never returns, and the run fails with kKernelTimeout.
    kHangs,
  };

  Kind kind;
  std::uint32_t block;

  friend bool operator==(const KernelFault&, const KernelFault&) = default;
};

struct Schedule {
  Strategy strategy = Strategy::kTimed;
  // For kPct: how many times a priority drops.
  std::uint32_t drops = 2;
  // For kScripted, in rising order.
  std::vector<Deviation> deviations;
  std::vector<KernelFault> faults;

  friend bool operator==(const Schedule&, const Schedule&) = default;
};

// What the seeded executor did in a device's latest run, whether or not that succeeded.
struct ScheduleLog {
  std::uint32_t choices = 0;
  std::uint32_t kernels_started = 0;
};

}  // namespace lockstep
