#pragma once

#include <optional>

#include "props/program/program.h"

namespace lockstep::props {

// The program with each call replaced by its graph's tasks, and with no looseness or `after` edges.
// If the program is valid, so is this one, with the same out and inout tensors and the same
// sequential result; only the count of tasks differs.
//
// Empty if a call has the wrong number of arguments or scalars, recurses or lies too deep, or if
// the result would have more than 2^16 tasks or add more than 2^26 bytes of temps.
[[nodiscard]] std::optional<Program> inlined(const Program& program);

}  // namespace lockstep::props
