#pragma once

#include "props/program/program.h"
#include "runtime/base/error.h"

namespace lockstep::conformance {

// Fails with kOutOfMemory if the run's arguments, held by both the caller and the simulated device,
// exceed the host's memory and swap. The system would grant that memory, and then kill the process.
[[nodiscard]] Status check_host_memory(const props::Program& program);

}  // namespace lockstep::conformance
