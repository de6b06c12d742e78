#pragma once

#include "conformance/check/races.h"

namespace lockstep::conformance {

// What is right here and wrong on the reference runtime, on hardware or on another chip. `races`
// must have been asked for the program's own races already.
void report_portability(Subject& subject, const FlatGraph& graph, Races& races, Findings& findings);

}  // namespace lockstep::conformance
