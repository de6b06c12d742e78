// The edges that the reference runtime would give the same tasks. It records only writers, not
// those in a manual scope or marked no_dep, and only an input or an inout looks them up. A
// temporary's first task, if that writes all of it, is taken for its creator, unless an
// allocation task made it.
#pragma once

#include <vector>

#include "conformance/check/check.h"
#include "conformance/check/flat_graph.h"

namespace lockstep::conformance {

// For each task, as indices into its own frame's. Of one element's writers only the latest
// kReferenceFanIn + 1 are kept.
[[nodiscard]] std::vector<std::vector<std::uint32_t>> reference_producers(
    const FlatGraph& graph, const CallArguments& call_arguments);

// Whether the task is in a manual scope, or this argument of a kernel or dummy is marked no_dep.
[[nodiscard]] bool is_loose(const FlatGraph& graph, std::uint32_t task, std::uint32_t arg);

}  // namespace lockstep::conformance
