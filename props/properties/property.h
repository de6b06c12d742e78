// Runs a claim over generated programs with RapidCheck.
//
// LOCKSTEP_SEED picks the programs (default 1), LOCKSTEP_SCALE multiplies their number,
// LOCKSTEP_FINDINGS names the folder for failing cases (default lockstep-findings), and
// LOCKSTEP_COMMAND says how a replay command calls `lockstep`.
#pragma once

#include <functional>
#include <optional>

#include "props/generate/generator.h"
#include "props/oracles/rig.h"

namespace lockstep::props {

struct Drawn : Generated {
  // For the runs.
  std::uint64_t seed;
};

using ProgramSource = std::function<Generated(Choices&)>;
// It ends by examining the trial that shows its mismatch.
using Check = std::function<std::optional<Mismatch>(Rig&, const Drawn&)>;

// Some are valid only when streamed.
[[nodiscard]] ProgramSource programs_with(Mistakes mistakes);
// In a thorough trial.
[[nodiscard]] Check upholds(Claim claim);

// What for_all() records among the properties of its test.
inline constexpr const char* kProgramsKey = "programs";
inline constexpr const char* kSchedulesKey = "schedules";
inline constexpr const char* kProbesKey = "probes";

// Fails the current test with the shrunk case and the command that replays it.
void for_all(std::uint32_t programs, const ProgramSource& source, const Check& check);

}  // namespace lockstep::props
