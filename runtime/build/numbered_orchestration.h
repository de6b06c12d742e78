#pragma once

#include "runtime/build/orchestration.h"

namespace lockstep {

// An Orchestrate that a builder knows by a number, and not by an address or a type, which another
// may come to have. It shares Definitions only with those of the same number.
struct NumberedOrchestration {
  // Below 2^63.
  std::uint64_t number;
  Orchestrate orchestrate;

  void operator()(Orchestration& graph) const { orchestrate(graph); }
};

}  // namespace lockstep
