// The ways to run a task list. Each borrows its list, and `threads` counts the caller's.
#pragma once

#include <memory>

#include "runtime/bench/task_lists.h"

namespace lockstep::bench {

// A whole Worker::run: stage, infer, serialize, validate, upload, execute and copy back.
std::unique_ptr<Contender> lockstep_run(const TaskList& list, std::uint32_t threads);
std::unique_ptr<Contender> lockstep_replay(const TaskList& list, std::uint32_t threads);

// Builds a flow graph from given edges and runs it. Destroying it is not timed.
std::unique_ptr<Contender> tbb_run(const TaskList& list, std::uint32_t threads);
std::unique_ptr<Contender> tbb_replay(const TaskList& list, std::uint32_t threads);

// One thread creates the tasks, with `depend` clauses, while the team runs them.
std::unique_ptr<Contender> openmp_run(const TaskList& list, std::uint32_t threads);

}  // namespace lockstep::bench
