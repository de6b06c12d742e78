#pragma once

#include <string>

#include "arch/arch.h"
#include "runtime/worker/worker.h"

namespace lockstep::props {

// Where and how a program is run once.
struct RunSetup {
  const Arch* arch;
  RunOptions options;
};

// As flags of `lockstep run`: "--arch a5 --seed 7 --aicpu-threads 2".
[[nodiscard]] std::string to_flags(const RunSetup& setup);

// A worker that has the built-in kernels, always under the same ids.
[[nodiscard]] Worker worker_with_builtins(const Arch& arch, const DeviceOptions& options = {});

}  // namespace lockstep::props
