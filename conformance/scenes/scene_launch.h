#pragma once

#include "conformance/scenes/scene.h"
#include "runtime/worker/worker.h"

namespace lockstep::conformance {

// What Worker::run does, in kernel mode: it copies the host tensors to the device, launches in a
// context of exactly the needed size, and after a success copies the results back. Gives the count
// of completed tasks, and leaves nothing on the device. `mode` is not kProgram.
[[nodiscard]] Result<std::uint32_t> run_in_kernel_mode(Device& device, const RunArgs& host_args,
                                                       const Orchestrate& orchestrate,
                                                       const RunOptions& options, SceneMode mode);

}  // namespace lockstep::conformance
