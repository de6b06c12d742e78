#pragma once

#include "conformance/cli/arguments.h"
#include "props/oracles/plan.h"

namespace lockstep::conformance {

// `options`, with whatever the command line has fixed.
[[nodiscard]] inline props::RigOptions rig_options(const Arguments& arguments,
                                                   props::RigOptions options = {}) {
  options.aicpu_threads = arguments.run.aicpu_threads;
  options.kernel_timeout = arguments.run.kernel_timeout;
  if (arguments.run.threads != 0) options.threads = arguments.run.threads;
  if (arguments.names_runtime) options.runtime = arguments.run.runtime;
  if (arguments.names_rings) options.rings = arguments.run.rings;
  return options;
}

}  // namespace lockstep::conformance
