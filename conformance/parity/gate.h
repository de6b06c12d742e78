// The parity gate: every chip, runtime and executor against each other and against what is
// expected.
#pragma once

#include <span>
#include <string>

#include "conformance/parity/campaign.h"
#include "conformance/scenes/scene.h"
#include "props/oracles/rig.h"
#include "props/reference/interpreter.h"

namespace lockstep::conformance {

struct NamedProgram {
  std::string name;
  props::Program program;
};

// The flags of `lockstep parity` that give these options.
[[nodiscard]] std::string flags_of(const props::RigOptions& options);

// Fails with kOutOfMemory if the verdict says only that the program is too large to interpret.
[[nodiscard]] Status check_is_comparable(const props::Verdict& verdict, std::string_view name);

// agreement_on() for a verdict of the interpreter.
[[nodiscard]] std::string agreement_with(const props::Verdict& verdict);

// Tries the scenes, the programs and then the generated programs. Mismatches are in the report. It
// fails only for options that some chip refuses (kInvalidArgument), before any case, and for a
// program that is too large for the interpreter (kOutOfMemory), before any program runs.
[[nodiscard]] Result<GateReport> run_gate(std::span<const Scene> scenes,
                                          std::span<const NamedProgram> programs,
                                          const CampaignOptions& campaign,
                                          const props::RigOptions& rig = {});

}  // namespace lockstep::conformance
