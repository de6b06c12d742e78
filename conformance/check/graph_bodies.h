#pragma once

#include "conformance/check/subject.h"

namespace lockstep::conformance {

// Builds the program again with no Definition cache, so that every call records its body, and
// reports the calls that then get other nodes than they replayed.
void report_unstable_graphs(Subject& subject, const FlatGraph& graph, Findings& findings);

}  // namespace lockstep::conformance
