#pragma once

#include <optional>
#include <span>

#include "conformance/check/subject.h"

namespace lockstep::conformance {

// Two tasks that should run in this order.
struct Overtaking {
  std::uint32_t earlier;
  std::uint32_t later;
  // Under which the later one starts before the earlier has ended.
  std::optional<std::uint64_t> seed;
  // Whether that run's results differ from those of every run that had the two in order.
  bool changes_results = false;
};

// Runs the program, as `lockstep run` would, under one seed after another. It stops when each pair
// has a seed that changes the results, and tries fewer seeds on a large program.
void search_for_seeds(Subject& subject, const FlatGraph& graph, std::span<Overtaking> pairs);

}  // namespace lockstep::conformance
