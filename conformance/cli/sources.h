// The subcommands, for program files that name sources. The sources' code runs in a child process.
#pragma once

#include <span>

#include "conformance/cli/arguments.h"
#include "conformance/cli/reply.h"
#include "conformance/sources/source_parity.h"

namespace lockstep::conformance {

struct NamedSources {
  std::string name;
  // It has only tensors.
  props::Program program;
  props::Sources sources;
  // Once it is compiled.
  ObjectsByChip objects;
};

[[nodiscard]] bool takes_sources(Subcommand subcommand);

// For any of those but `parity`.
[[nodiscard]] Result<Reply> command_on_sources(const Arguments& arguments,
                                               const NamedSources& file);

// Their cases come after those that `report` has.
[[nodiscard]] Status add_parity_of_sources(const Arguments& arguments,
                                           std::span<const NamedSources> files, GateReport& report);

// Compiles them all, so that a mistake in one is a fault of the file and comes before any run.
[[nodiscard]] Status compile_sources(const Arguments& arguments, std::span<NamedSources> files);

}  // namespace lockstep::conformance
