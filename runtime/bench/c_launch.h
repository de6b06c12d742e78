#pragma once

#include <string>

#include "runtime/bench/task_lists.h"

namespace lockstep::bench {

// Times the replay of a captured launch through the C interface, which has only the built-in
// kernels, so each task adds its cells. Borrows the list.
void add_c_launch(const std::string& name, const TaskList& cells, std::uint32_t threads);

}  // namespace lockstep::bench
