// Runs a claim over generated programs with RapidCheck.
//
// LOCKSTEP_SEED picks the programs (default 1), LOCKSTEP_SCALE multiplies their number, and
// LOCKSTEP_FINDINGS names the folder for failing ones.
#pragma once

#include <functional>
#include <optional>

#include "props/generate/generator.h"
#include "props/oracles/rig.h"

namespace lockstep::props {

struct Case {
  Program program;
  // Picks the schedules, thread splits and poisons.
  std::uint64_t seed;
  // Dropped by shrinking, which may undo it.
  std::optional<PlantedMistake> mistake;
};

using CaseSource = std::function<Generated(Choices&)>;
using CaseCheck = std::function<std::optional<Mismatch>(Rig&, const Case&)>;

[[nodiscard]] CaseSource programs_with(Mistakes mistakes);
[[nodiscard]] CaseCheck upholds(Claim claim);

// Fails the current test with the shrunk program and the command that replays it.
void for_all(std::uint32_t cases, const CaseSource& source, const CaseCheck& check);

}  // namespace lockstep::props
