#pragma once

#include <string>

#include "runtime/pto/executable.h"

namespace lockstep::pto {

// Runs twice under one seeded schedule: so poisoned, and with the poison in one more buffer. It
// names the first of that buffer's users which then writes other values, or runs only once: "task 3
// (...)", or else the orchestration's read of it. Empty if there is neither.
[[nodiscard]] std::string find_first_affected(Executable& executable, Poisoning harmless,
                                              RunOptions seeded);

}  // namespace lockstep::pto
