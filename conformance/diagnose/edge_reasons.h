#pragma once

#include "conformance/diagnose/task_graph.h"

namespace lockstep::conformance {

// The last step of TaskGraph::of. Sees through the joins that save few edges, and gives each edge
// its reasons.
void explain_edges(TaskGraph& graph);

}  // namespace lockstep::conformance
