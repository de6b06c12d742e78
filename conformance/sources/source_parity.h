// Parity of a program made of sources, which has no interpreter: its runs must agree with each
// other.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "conformance/parity/report.h"
#include "conformance/sources/source_program.h"

namespace lockstep::conformance {

// By chip.
using ObjectsByChip = std::map<const Arch*, pto::Objects>;

struct SourceParityOptions {
  // The seed, threads, rings and limits of the runs.
  RunOptions run;
  // Otherwise both.
  std::optional<Runtime> runtime;
  // The start of the commands that show a mismatch again, such as `lockstep run scene.json`.
  std::string replay;
};

// Runs it on each chip of `objects` and in each runtime, seeded and threaded, each time in a child
// process. The report has one case. A crash or a kernel that never returns is an error.
[[nodiscard]] Result<GateReport> examine_sources(const std::string& name, const SourceFile& file,
                                                 const ObjectsByChip& objects,
                                                 const SourceParityOptions& options);

}  // namespace lockstep::conformance
