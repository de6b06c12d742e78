// One exchange with an outside runtime: a program file in, a result out. See docs/backends.md.
#pragma once

#include <chrono>
#include <expected>
#include <string>

#include "props/reference/interpreter.h"

namespace lockstep::conformance {

// How a backend broke the protocol, or what it got wrong.
struct BackendFault {
  // "wrong-result", "wrong-verdict", "backend-timeout", "backend-crash" or "backend-protocol".
  std::string_view claim;
  std::string detail;
};

// The code is text, since a backend may have codes of its own.
struct BackendRefusal {
  std::string code;
  std::string message;
};

using BackendAnswer = std::variant<props::Outcome, BackendRefusal, BackendFault>;

// Fails with kIoError if the file cannot be written, and with kInvalidArgument if the shell cannot
// find or execute the command. Any thread may call.
[[nodiscard]] Result<BackendAnswer> ask_backend(const std::string& command,
                                                const props::Program& program,
                                                std::chrono::nanoseconds timeout);

// Empty if the answer is that verdict. Of a refusal, only the code counts.
[[nodiscard]] std::optional<BackendFault> judge_answer(const props::Program& program,
                                                       const props::Verdict& expected,
                                                       const BackendAnswer& answer);

}  // namespace lockstep::conformance
