// Sound views of a draft's tensors.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "props/generate/draft.h"

namespace lockstep::props {

// A live tensor for which suits(index) holds, if there is one.
template <class Suits>
std::optional<TensorIndex> some_tensor(const Draft& draft, Suits suits) {
  const std::vector<TensorIndex>& live = draft.live_tensors();
  if (live.empty()) return std::nullopt;
  const bool allow_large = draft.choices().percent(10);
  // Favouring the first few makes tasks collide however many tensors there are.
  const std::size_t reach =
      draft.choices().percent(50) ? live.size() : std::min(live.size(), std::size_t{3});
  const std::size_t first = draft.choices().below(reach);
  for (std::size_t offset = 0; offset < live.size(); ++offset) {
    const TensorIndex index = live[(first + offset) % live.size()];
    if ((allow_large || draft.history(index).size() <= kSmallTensorElements) && suits(index)) {
      return index;
    }
  }
  return std::nullopt;
}

[[nodiscard]] inline bool overlap(const Argument& first, const Argument& second) {
  return first.view.tensor == second.view.tensor &&
         share_an_element(first.selection, second.selection);
}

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
