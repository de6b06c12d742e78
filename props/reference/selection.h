// What a view means: a shape and a list of elements. There are no strides here, so that this cannot
// share a mistake with the runtime's view arithmetic.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "props/program/program.h"
#include "runtime/base/error.h"

namespace lockstep::props {

// An element's position in its tensor's buffer.
using Element = std::uint32_t;

struct Selection {
  Shape shape;
  std::vector<Element> elements;  // In the view's row-major order. None is listed twice.
};

// Applies `ops` to a tensor of this shape. The first faulty one fails with kViewOutOfBounds or
// kInvalidProgram.
[[nodiscard]] Result<Selection> select(const Shape& shape, std::span<const ViewOp> ops);

// The same for a view of a view, such as one of a graph's parameter.
[[nodiscard]] Result<Selection> select(const Selection& whole, std::span<const ViewOp> ops);

// For a view that is known to be sound, and is not of a parameter.
[[nodiscard]] Selection select_sound(const Body& body, const View& view);

// Whether the elements are consecutive in the buffer.
[[nodiscard]] bool is_contiguous(const Selection& selection);

// For two selections of one tensor.
[[nodiscard]] bool share_an_element(const Selection& first, const Selection& second);

}  // namespace lockstep::props
