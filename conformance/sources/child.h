// Keeps users' code, which may crash or never return, out of this process.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "runtime/base/error.h"
#include "runtime/pto/monitor.h"

namespace lockstep::conformance {

// Calls `work` in a copy of this process, where standard output goes to standard error, and returns
// what it returns. If the copy dies, or one stretch of the user's code lasts well past `timeout`,
// the error names that code by what the monitor saw. This process must have no other threads at
// work.
[[nodiscard]] Result<std::string> run_in_child(
    std::chrono::nanoseconds timeout,
    const std::function<Result<std::string>(pto::Monitor&)>& work);

}  // namespace lockstep::conformance
