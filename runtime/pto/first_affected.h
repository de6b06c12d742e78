#pragma once

#include <string>

#include "runtime/pto/executable.h"

namespace lockstep::pto {

// Runs twice under one seeded schedule, with the mild and the strong poison in this one buffer, and
// names the first of its users that then writes other values: "task 3 (...)", or else the
// orchestration's read of it. Empty if there is neither. The buffers before it get the strong
// poison.
[[nodiscard]] std::string find_first_affected(Executable& executable, std::uint64_t buffer,
                                              RunOptions seeded);

}  // namespace lockstep::pto
