// Calls of graphs.
#pragma once

#include <string>

#include "props/generate/draft.h"

namespace lockstep::props {

// One call or several. The later ones differ from the one before in ways that must find its
// Definition again (buffers, offsets, scalars) or must not (strides, aliases, shapes, dtypes).
void add_calls(Draft& draft, Contract contract);

// A graph that only passes its parameters and scalars on to `callee`, which has those of `model`.
[[nodiscard]] Body forwarding_graph(const Body& model, const std::string& callee);

}  // namespace lockstep::props
