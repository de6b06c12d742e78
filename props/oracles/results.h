// Oracles on what a run leaves for its caller.
#pragma once

#include "props/oracles/complaint.h"
#include "props/reference/interpreter.h"

namespace lockstep::props {

using RunResult = Result<Outcome>;

// The run gave the interpreter's bytes and count, or its code in a message that names the same task
// and tensor. Any NaN equals any other, since which one an operation yields is the host's choice.
[[nodiscard]] Complaint check_result(const Program& program, const Verdict& expected,
                                     const RunResult& actual);

// Two runs gave the very same bytes and count, or the very same error.
[[nodiscard]] Complaint check_identical(const Program& program, const RunResult& first,
                                        const RunResult& second);

}  // namespace lockstep::props
