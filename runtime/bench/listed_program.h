// A task list as a Lockstep program.
#pragma once

#include "runtime/bench/task_lists.h"
#include "runtime/build/orchestration.h"
#include "runtime/build/run_args.h"
#include "runtime/kernel/table.h"

namespace lockstep::bench {

// Adds the kernel that does this list's arithmetic.
[[nodiscard]] KernelId register_list_kernel(KernelTable& kernels, const TaskList& list);

// An INOUT tensor for each matrix, borrowing `words`.
[[nodiscard]] RunArgs arguments_for(const TaskList& list, Words& words);

// Makes each task's views and submits it. Borrows the list.
[[nodiscard]] Orchestrate orchestration_of(const TaskList& list, KernelId kernel);

}  // namespace lockstep::bench
