// The purely generative harness: programs and runs drawn from a seed, until one breaks a claim.
#pragma once

#include <span>

#include "props/oracles/plan.h"
#include "props/search/finding.h"

namespace lockstep::props {

struct SearchOptions {
  std::uint64_t seed = 1;
  Seconds time{60};
  Seconds shrinking_time{4};
  RigOptions rig;
};

struct SearchReport {
  std::uint64_t programs = 0;
  std::uint64_t schedules = 0;
  // To the finding or the end, without the shrinking.
  Seconds time{};
  Probes probes;
  // Shrunk. It has no trial if the process died before the program was drawn.
  std::optional<Finding> finding;
};

// In a child process, which may crash or hang. Fails only if there can be none.
[[nodiscard]] Result<SearchReport> search(const SearchOptions& options);

// What fuzz_program makes of an input. It has only seeded runs.
[[nodiscard]] Trial trial_from_bytes(std::span<const std::uint8_t> bytes);

}  // namespace lockstep::props
