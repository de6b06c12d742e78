// What became of a run, once its actors are quiet.
#pragma once

#include "runtime/packet/task_label.h"
#include "runtime/schedule/machine.h"

namespace lockstep {

// As describe_task(), for a task that no image may hold any more. A lane without a kernel has null,
// and `callee` is null unless the task is a graph call.
[[nodiscard]] std::string describe_streamed_task(
    std::uint32_t submission, TaskKind kind, const std::array<const KernelSpec*, kLanes>& kernels,
    const DefinitionView* callee, const TaskLabel& label);

// The first error of a kernel or the mailbox, with its task.
[[nodiscard]] Status check_no_failure(const RunState& run, const LabelSource& labels);

// Lists those of `top_level` that have not retired, with what each waits for and its core or call.
[[nodiscard]] std::string describe_stall(Machine& machine,
                                         std::span<const TaskState* const> top_level,
                                         const LabelSource& labels);

// For a packet: the host-visible completion count; or the first error; or kDeadlock.
[[nodiscard]] Result<std::uint32_t> judge_run(Machine& machine, const LabelSource& labels);

}  // namespace lockstep
