#pragma once

#include "conformance/check/races.h"

namespace lockstep::conformance {

// Both accesses and the elements.
[[nodiscard]] Finding finding_for(const Race& race, std::string_view code, Severity severity,
                                  const FlatGraph& graph, const Findings& findings);

// "make task 7 wait for task 4 with `after`", naming the two whose paths part there.
[[nodiscard]] std::string edge_remedy(const Race& race, const FlatGraph& graph,
                                      const Findings& findings);

// The search for seeds runs the kernels unguarded.
void report_races(std::span<const Race> races, bool search_seeds, Subject& subject,
                  const FlatGraph& graph, Findings& findings);

}  // namespace lockstep::conformance
