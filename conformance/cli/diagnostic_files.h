// The files that `run` writes beside its results.
#pragma once

#include "conformance/cli/arguments.h"
#include "runtime/worker/worker.h"

namespace lockstep::conformance {

// As worker.run(), and writes the diagnostics that the arguments ask for, even if the run fails.
// Their paths must have passed check_output_paths().
[[nodiscard]] Result<RunReport> run_with_diagnostics(const Arguments& arguments, Worker& worker,
                                                     const RunArgs& args,
                                                     const Orchestrate& orchestrate,
                                                     RunOptions options);

}  // namespace lockstep::conformance
