#pragma once

#include <cstdint>
#include <string>

#include "props/program/program.h"
#include "runtime/base/error.h"

namespace lockstep::conformance {

struct OrchestrationText {
  std::string source;
  // What a run of it counts. Inlined nodes, fills and comparisons make it more than the program's.
  std::uint64_t completed;
};

// For a program that the interpreter accepts on some chip. It uses the files of exported/. Graph
// calls are inlined unless `keeps_graphs`, and then still where the reference has no such call.
// Fails with kInvalidProgram for a task with more blocks than the reference takes.
[[nodiscard]] Result<OrchestrationText> write_orchestration(const props::Program& program,
                                                            bool keeps_graphs);

}  // namespace lockstep::conformance
