// The checker, for program files.
#pragma once

#include <string>

#include "conformance/check/check.h"
#include "props/program/program.h"

namespace lockstep::conformance {

// The worker needs the built-in kernels. If `file` is not empty, it is where the program was read
// from, and findings get the lines of their tasks in it.
[[nodiscard]] CheckReport check_program(Worker& worker, const props::Program& program,
                                        CheckOptions options = {}, const std::string& file = "");

}  // namespace lockstep::conformance
