#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace lockstep::props {

// What the harness claims of every program, valid or not.
enum class Claim : std::uint8_t {
  // Each run gives the interpreter's result or refusal, and a refusal leaves the caller's tensors.
  kSequentialMeaning,
  // The inferred order is the closure of the conflicts. Tried up to kMostTasksForOrder tasks.
  kExactOrder,
  // Each run's trace obeys the device's rules.
  kLawfulExecution,
  // All chips, runtimes and executors give the same bytes, verdict, count and graph, except where
  // allowed_differences() lets them differ.
  kParity,
  // A streamed run runs out of ring exactly when RingModel says, and reports its use truly.
  kRingFit,
  // No two buffers share an address while both are in use.
  kDisjointBuffers,
  // No ready task waits for a slow kernel while a core that fits is idle.
  kNoIdleCore,
  // An injected fault gives its code. A failed run leaks nothing, and the next run is right.
  kCleanFailure,
  // A worker with a past gives what a new one gives, on other garbage.
  kNoHistory,
  // A packet survives being stored, decoded and encoded again, and runs to the same result.
  kPacketRoundTrip,
  // One build gives the same result each time that it is run or replayed.
  kRepeatableBuild,
  // Submitted runs give what blocking ones do, and each sees what the one before returned.
  kSubmittedRuns,
  // With its calls inlined it gives the same, with each number of schedulers.
  kInvisibleGraphs,
  // Its calls are recorded once and then found again, and each takes one slot.
  kGraphReuse,
  // Never tried by itself. It takes the blame when results differ and the program has a race.
  kNoRace,
  // These are broken by the death of a process, so only another process can report them.
  kNoCrash,
  kInvariantsHold,
  kNoSanitizerReport,
  kEveryRunEnds,
};

inline constexpr auto kClaimNames = std::to_array<std::string_view>(
    {"sequential-meaning", "exact-order", "lawful-execution", "parity", "ring-fit",
     "disjoint-buffers", "no-idle-core", "clean-failure", "no-history", "packet-round-trip",
     "repeatable-build", "submitted-runs", "invisible-graphs", "graph-reuse", "no-race", "no-crash",
     "invariants-hold", "no-sanitizer-report", "every-run-ends"});
static_assert(kClaimNames.size() == std::to_underlying(Claim::kEveryRunEnds) + 1);

// The claims that cost runs of their own, and so are tried only where a trial asks for them.
inline constexpr std::array kCostlyClaims{Claim::kCleanFailure,    Claim::kNoHistory,
                                          Claim::kPacketRoundTrip, Claim::kRepeatableBuild,
                                          Claim::kSubmittedRuns,   Claim::kInvisibleGraphs,
                                          Claim::kGraphReuse};

constexpr std::string_view name_of(Claim claim) { return kClaimNames[std::to_underlying(claim)]; }

struct Mismatch {
  Claim claim;
  // The run that showed it, as flags of `lockstep run`. Empty if that is not known.
  std::string flags;
  std::string detail;
};

inline std::string to_string(const Mismatch& mismatch) {
  return '[' + std::string(name_of(mismatch.claim)) + ']' +
         (mismatch.flags.empty() ? " " : " with " + mismatch.flags + ": ") + mismatch.detail;
}

}  // namespace lockstep::props
