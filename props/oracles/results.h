// Oracles on what a run leaves for its caller.
#pragma once

#include "props/oracles/complaint.h"
#include "props/reference/interpreter.h"

namespace lockstep::props {

using RunResult = Result<Outcome>;

// The run gave the interpreter's bytes and count, or its code in a message that names the same
// task, nodes and tensor. An element with a tolerance need only be within it. Any NaN equals any
// other, since which one an operation yields is the host's choice.
[[nodiscard]] Complaint check_result(const Program& program, const Verdict& expected,
                                     const RunResult& actual);

// Two runs gave the very same bytes and count, or the very same error. Elements to which `expected`
// gives a tolerance may be twice that apart, and two deadlocks may be described differently.
[[nodiscard]] Complaint check_identical(const Program& program, const Verdict& expected,
                                        const RunResult& first, const RunResult& second);

}  // namespace lockstep::props
