#pragma once

#include "conformance/check/findings.h"
#include "conformance/check/watch.h"

namespace lockstep::conformance {

// Puts what was seen of the kernels into words. What is undefined at the end counts only if the run
// `finished`.
void report_kernels(const Observations& seen, bool finished, const FlatGraph& graph,
                    const CheckOptions& options, Findings& findings);

}  // namespace lockstep::conformance
