#pragma once

#include "conformance/check/findings.h"

namespace lockstep::conformance {

// What the program needs and the reference runtime, at its default sizes, does not have.
// `producers` are those of reference_producers().
void report_reference_limits(const FlatGraph& graph,
                             std::span<const std::vector<std::uint32_t>> producers, bool streamed,
                             Findings& findings);

}  // namespace lockstep::conformance
