// How the names in a body come to mean real elements.
#pragma once

#include <cstdint>
#include <vector>

#include "props/program/program.h"
#include "props/reference/selection.h"

namespace lockstep::props {

// The top level's tensors come first, under their own indices, and then the temps of calls.
enum class BufferIndex : std::uint32_t {};

struct Place {
  BufferIndex buffer{};
  DType dtype = DType::kF32;
  Selection view;
};

// The top level, or one call of a graph.
struct Frame {
  const Body* body = nullptr;
  // That of the body's first tensor; the others follow it.
  std::size_t first_buffer = 0;
  std::vector<Place> params;

  [[nodiscard]] BufferIndex buffer_of(TensorIndex index) const {
    if (body->is_param(index)) return params[std::to_underlying(index)].buffer;
    return static_cast<BufferIndex>(first_buffer + body->position_of(index));
  }

  // Fails as select() does.
  [[nodiscard]] Result<Place> locate(const View& view) const {
    const Place* param =
        body->is_param(view.tensor) ? &params[std::to_underlying(view.tensor)] : nullptr;
    Result<Selection> selection = param != nullptr
                                      ? select(param->view, view.ops)
                                      : select(body->tensor(view.tensor).shape, view.ops);
    LOCKSTEP_TRY(selection);
    const DType dtype = param != nullptr ? param->dtype : body->tensor(view.tensor).dtype;
    return Place{buffer_of(view.tensor), dtype, *std::move(selection)};
  }
};

// A top-level task, then the node of its graph, and so on down.
using TaskPath = std::vector<TaskIndex>;

}  // namespace lockstep::props
