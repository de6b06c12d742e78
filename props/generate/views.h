// Sound views of a draft's tensors.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "props/generate/draft.h"

namespace lockstep::props {

// The shape of a small tensor.
[[nodiscard]] Shape some_shape(const Draft& draft);

[[nodiscard]] View some_view(const Draft& draft, TensorIndex tensor);

// Empty only if the tensor has too few elements.
[[nodiscard]] std::optional<View> view_with_shape(const Draft& draft, TensorIndex tensor,
                                                  const Shape& shape);

// The elements `range` of the tensor's buffer, as a view of rank 1.
[[nodiscard]] View flat_view(TensorIndex tensor, const Shape& tensor_shape, const Range& range);

// Disjoint views that cover the tensor, cutting dimension i into parts[i] blocks or, if
// `interleaved`, residue classes. No dimension may have more parts than entries.
[[nodiscard]] std::vector<View> tiles_of(const Draft& draft, TensorIndex tensor, const Shape& parts,
                                         bool interleaved);

}  // namespace lockstep::props
