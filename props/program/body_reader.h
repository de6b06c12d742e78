// The part of the program reader that reads steps. It runs inside read_json.
#pragma once

#include "props/program/json.h"
#include "props/program/program.h"
#include "props/program/tensor_reader.h"

namespace lockstep::props {

// Only the names in `graphs` are looked at.
[[nodiscard]] Body read_top_level(JsonNode root, const Graphs& graphs, TensorReader& tensors);
[[nodiscard]] Body read_graph(JsonNode node, const Graphs& graphs, TensorReader& tensors);

}  // namespace lockstep::props
