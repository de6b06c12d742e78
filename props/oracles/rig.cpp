#include "props/oracles/rig.h"

#include <fmt/core.h>

#include "props/oracles/examination.h"
#include "runtime/base/random.h"

namespace lockstep::props {

std::string_view name_of(Claim claim) {
  switch (claim) {
    case Claim::kSequentialMeaning: return "sequential-meaning";
    case Claim::kExactOrder: return "exact-order";
    case Claim::kLawfulExecution: return "lawful-execution";
    case Claim::kParity: return "parity";
    case Claim::kNoHistory: return "no-history";
    case Claim::kPacketRoundTrip: return "packet-round-trip";
    case Claim::kInvisibleGraphs: return "invisible-graphs";
    case Claim::kGraphReuse: return "graph-reuse";
    case Claim::kNoRace: break;
  }
  return "no-race";
}

std::string to_string(const Mismatch& mismatch) {
  return fmt::format("[{}] with {}: {}", name_of(mismatch.claim), mismatch.flags, mismatch.detail);
}

std::vector<RunSetup> draw_setups(std::uint64_t seed, const RigOptions& options) {
  Random random(seed);
  std::vector<RunSetup> setups;
  for (const Arch* arch : architectures()) {
    const auto draw = [&]() -> RunOptions& {
      const std::uint32_t split = 2 + random.below(arch->aicpu_threads - 1);
      setups.push_back(
          {arch,
           {.aicpu_threads = options.aicpu_threads == 0 ? split : options.aicpu_threads,
            .kernel_timeout = options.kernel_timeout,
            .poison = random.next()}});
      return setups.back().options;
    };
    for (std::uint32_t run = 0; run < options.schedules; ++run) {
      RunOptions& seeded = draw();
      seeded.seed = random.next() >> 32;
    }
    // Drawn even if unwanted, so that a seed means the same seeded runs either way.
    draw().threads = options.threads.value_or(0);
    if (!options.threads) setups.pop_back();
  }
  return setups;
}

Rig::Rig(const RigOptions& options) : options_(options), excuses_(allowed_differences().size()) {
  invariant(options.schedules > 0 || options.threads.has_value(), "a rig makes at least one run");
  for (const Arch* arch : architectures()) workers_.push_back(worker_with_builtins(*arch));
}

std::optional<Mismatch> Rig::examine(const Program& program, std::uint64_t seed,
                                     std::optional<Claim> only) {
  ++programs_;
  // Any claim about results may be the one that a race breaks.
  if (only == Claim::kNoRace) only.reset();
  return Examination(*this, program, only).run(draw_setups(seed, options_), seed);
}

}  // namespace lockstep::props
