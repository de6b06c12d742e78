#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "runtime/base/error.h"

namespace lockstep::conformance {

struct CommandRun {
  enum class End : std::uint8_t { kExited, kSignalled, kTimedOut, kPrintedTooMuch };

  End end = End::kExited;
  // The exit status or the signal.
  int code = 0;
  std::string out;
  // The last 2 KiB of standard error.
  std::string err;
};

// Runs `command argument` in /bin/sh, with no input, in a process group of its own. The shell does
// not interpret `argument`. All of the group is killed when this returns, or if this process dies.
// Fails with kIoError if no process can be started. Any thread may call.
[[nodiscard]] Result<CommandRun> run_shell_command(const std::string& command,
                                                   const std::string& argument,
                                                   std::chrono::nanoseconds timeout,
                                                   std::size_t most_output);

}  // namespace lockstep::conformance
