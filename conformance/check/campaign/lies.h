// Makes one task of a correct program break its declaration.
#pragma once

#include <optional>
#include <string_view>

#include "props/generate/choices.h"
#include "runtime/worker/worker.h"

namespace lockstep::conformance {

struct Lie {
  // Of the finding that it must give.
  std::string_view code;
  // In the image's numbering.
  std::uint32_t task;
  KernelWrapper wrapper;
};

// Runs the program to see which tasks could tell which lies. Empty if none could tell any.
[[nodiscard]] std::optional<Lie> choose_lie(Worker& worker, const RunArgs& args,
                                            const Orchestrate& orchestrate, RunOptions options,
                                            props::Choices& choices);

}  // namespace lockstep::conformance
