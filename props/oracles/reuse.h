#pragma once

#include "props/oracles/complaint.h"
#include "props/program/program.h"
#include "runtime/execute/options.h"

namespace lockstep::props {

// The counters of a new worker's first two runs of a valid program show that calls are not quietly
// inlined or recorded again:
//  - each top-level task takes one slot, and nodes take none;
//  - the first run records each graph that is called, and finds the Definition for each top-level
//    call that differs from an earlier one only in its scalars, buffers and offsets;
//  - the second records and uploads no Definition.
[[nodiscard]] Complaint check_reuse(const Program& program, const GraphCounters& first,
                                    const GraphCounters& second);

}  // namespace lockstep::props
