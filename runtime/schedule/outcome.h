#pragma once

#include "runtime/packet/task_label.h"
#include "runtime/schedule/machine.h"

namespace lockstep {

// Once the actors are quiet: the host-visible completion count; or the first error; or, if tasks
// are left, kDeadlock with each stuck task, what it waits for, and its core or graph call.
[[nodiscard]] Result<std::uint32_t> judge_run(Machine& machine, const LabelSource& labels);

}  // namespace lockstep
