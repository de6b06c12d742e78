#include "props/generate/views.h"

#include <algorithm>
#include <numeric>

namespace lockstep::props {
namespace {

using Axes = std::vector<std::uint32_t>;

std::uint32_t some_rank(const Draft& draft) {
  const std::uint32_t high = draft.weight(Feature::kHighRanks, 2);
  return 1 + static_cast<std::uint32_t>(draft.choices().weighted({5, 10, 2 * high, high, high}));
}

Axes axes_in_order(std::size_t rank) {
  Axes axes(rank);
  std::iota(axes.begin(), axes.end(), 0U);
  return axes;
}

Axes shuffled_axes(Choices& choices, std::size_t rank) {
  Axes axes = axes_in_order(rank);
  for (std::size_t axis = 0; axis + 1 < rank; ++axis) {
    std::swap(axes[axis], axes[axis + choices.below(rank - axis)]);
  }
  return axes;
}

Shape permuted(const Shape& shape, const Axes& axes) {
  Shape result(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) result[axis] = shape[axes[axis]];
  return result;
}

ViewOp permutation_op(Axes axes) {
  if (std::ranges::is_sorted(axes, std::greater{})) return Transpose{};
  return Permute{std::move(axes)};
}

Shape some_factors(const Draft& draft, std::uint32_t count) {
  Shape shape(some_rank(draft), 1);
  for (std::uint32_t factor = 2; count > 1;) {
    if (count % factor == 0) {
      draft.choices().pick(shape) *= factor;
      count /= factor;
    } else {
      factor = factor * factor > count ? count : factor + 1;
    }
  }
  if (count == 0) draft.choices().pick(shape) = 0;
  return shape;
}

std::int64_t spelled(const Draft& draft, std::int64_t bound, std::int64_t size) {
  return bound < size && draft.sometimes(Feature::kNegativeBounds, 15) ? bound - size : bound;
}

Index some_index(const Draft& draft, std::uint32_t size) {
  return {spelled(draft, draft.choices().below(size), size)};
}

// Picks `count` of `size` entries.
Range some_range(const Draft& draft, std::uint32_t size, std::uint32_t count) {
  Choices& choices = draft.choices();
  if (count == size) return {};
  std::uint32_t step = 1;
  if (draft.sometimes(Feature::kSteps, 45)) {
    step = choices.between(1, count > 1 ? (size - 1) / (count - 1) : size + 1);
  }
  const std::uint32_t span = count == 0 ? 0 : (count - 1) * step + 1;
  const std::uint32_t start = choices.between(0, size - span);
  // Any stop short of the next step means the same.
  const std::uint32_t stop = choices.between(start + span, std::min(size, start + count * step));
  Range range{.step = step};
  if (start > 0 || choices.percent(30)) range.start = spelled(draft, start, size);
  if (stop < size || choices.percent(30)) range.stop = spelled(draft, stop, size);
  return range;
}

// Updates `shape` to that of the result.
Subscript some_subscript(const Draft& draft, Shape& shape) {
  Choices& choices = draft.choices();
  const std::size_t sliced = choices.percent(20) ? 1 + choices.below(shape.size()) : shape.size();
  Subscript subscript;
  subscript.slices.reserve(sliced);
  std::size_t kept = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::uint32_t count = shape[axis];
    if (axis < sliced) {
      if (count > 0 && draft.sometimes(Feature::kIndices, 15)) {
        subscript.slices.emplace_back(some_index(draft, count));
        continue;
      }
      if (count > 0 && choices.percent(70)) {
        count = draft.sometimes(Feature::kEmptyViews, 3) ? 0 : choices.between(1, count);
      }
      subscript.slices.emplace_back(some_range(draft, shape[axis], count));
    }
    shape[kept++] = count;
  }
  shape.resize(kept);
  if (shape.empty()) shape.push_back(1);
  return subscript;
}

// Slices `from` down to `wanted` with the dimensions in order, indexing those that are left over.
std::optional<Subscript> subscript_to(const Draft& draft, const Shape& from, const Shape& wanted) {
  Subscript subscript;
  subscript.slices.reserve(from.size());
  std::size_t matched = 0;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    const bool can_spare = from.size() - axis > wanted.size() - matched && from[axis] > 0;
    const bool fits = matched < wanted.size() && wanted[matched] <= from[axis];
    if (fits && !(can_spare && draft.choices().percent(40))) {
      subscript.slices.emplace_back(some_range(draft, from[axis], wanted[matched++]));
    } else if (can_spare) {
      subscript.slices.emplace_back(some_index(draft, from[axis]));
    } else {
      return std::nullopt;
    }
  }
  if (matched < wanted.size()) return std::nullopt;
  return subscript;
}

// Lays a box a little larger than `wanted` over a stretch of the buffer, and slices that.
View carved_view(const Draft& draft, TensorIndex tensor, const Shape& wanted) {
  const Shape& shape = draft.tensor(tensor).shape;
  const auto available = static_cast<std::uint32_t>(element_count(shape));
  if (wanted.size() == 1) return flat_view(tensor, shape, some_range(draft, available, wanted[0]));
  Shape box = wanted;
  for (std::uint32_t& size : box) {
    const std::uint32_t least = size;
    size += draft.choices().below(size + 1);
    if (element_count(box) > available) size = least;
  }
  const auto count = static_cast<std::int64_t>(element_count(box));
  const std::int64_t start = draft.choices().below(available - count + 1);
  View view = flat_view(tensor, shape, {start, start + count});
  view.ops.emplace_back(Reshape{box});
  if (box != wanted) {
    if (auto subscript = subscript_to(draft, box, wanted)) {
      view.ops.emplace_back(*std::move(subscript));
    }
  }
  return view;
}

View view_in_order(const Draft& draft, TensorIndex tensor, const Shape& wanted) {
  const Shape& shape = draft.tensor(tensor).shape;
  if (shape == wanted) return {tensor};
  if (!draft.sometimes(Feature::kReshapes, 15)) {
    if (auto subscript = subscript_to(draft, shape, wanted)) {
      View view{tensor};
      view.ops.emplace_back(*std::move(subscript));
      return view;
    }
  }
  return carved_view(draft, tensor, wanted);
}

}  // namespace

Shape some_shape(const Draft& draft) {
  constexpr std::array kLargestSizeByRank{40U, 8U, 5U, 3U, 3U};
  Shape shape(some_rank(draft));
  for (std::uint32_t& size : shape) {
    size = draft.choices().between(2, kLargestSizeByRank[shape.size() - 1]);
    if (draft.choices().percent(4 * static_cast<std::uint32_t>(shape.size()))) size = 1;
  }
  if (draft.sometimes(Feature::kEmptyViews, 2)) draft.choices().pick(shape) = 0;
  return shape;
}

View some_view(const Draft& draft, TensorIndex tensor) {
  Choices& choices = draft.choices();
  View view{tensor};
  Shape shape = draft.tensor(tensor).shape;
  for (std::size_t ops = choices.weighted({12, 50, 26, 12}); ops > 0; --ops) {
    if (shape.size() > 1 && draft.sometimes(Feature::kTransposes, 25)) {
      Axes axes = shuffled_axes(choices, shape.size());
      shape = permuted(shape, axes);
      view.ops.push_back(permutation_op(std::move(axes)));
    } else if (draft.sometimes(Feature::kReshapes, 25) &&
               (view.ops.empty() || is_contiguous(draft.resolve(view).selection))) {
      shape = some_factors(draft, static_cast<std::uint32_t>(element_count(shape)));
      view.ops.emplace_back(Reshape{shape});
    } else {
      view.ops.emplace_back(some_subscript(draft, shape));
    }
  }
  return view;
}

std::optional<View> view_with_shape(const Draft& draft, TensorIndex tensor, const Shape& shape) {
  if (element_count(shape) > element_count(draft.tensor(tensor).shape)) return std::nullopt;
  if (shape.size() == 1 || !draft.sometimes(Feature::kTransposes, 35)) {
    return view_in_order(draft, tensor, shape);
  }
  Axes axes = shuffled_axes(draft.choices(), shape.size());
  Shape before(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) before[axes[axis]] = shape[axis];
  View view = view_in_order(draft, tensor, before);
  view.ops.push_back(permutation_op(std::move(axes)));
  return view;
}

View flat_view(TensorIndex tensor, const Shape& tensor_shape, const Range& range) {
  View view{tensor};
  if (tensor_shape.size() > 1) {
    view.ops.emplace_back(Reshape{{static_cast<std::uint32_t>(element_count(tensor_shape))}});
  }
  view.ops.emplace_back(Subscript{{range}});
  return view;
}

std::vector<View> tiles_of(const Draft& draft, TensorIndex tensor, const Shape& parts,
                           bool interleaved) {
  const Shape& shape = draft.tensor(tensor).shape;
  const bool by_index = draft.sometimes(Feature::kIndices, 40);
  std::vector<View> tiles(element_count(parts), View{tensor});
  for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
    Subscript subscript{std::vector<Slice>(shape.size())};
    std::size_t rest = tile;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= parts[axis]) {
      const std::int64_t size = shape[axis];
      const std::int64_t count = parts[axis];
      const auto part = static_cast<std::int64_t>(rest % parts[axis]);
      if (count == 1) continue;
      if (by_index && count == size) {
        subscript.slices[axis] = Index{part};
      } else if (interleaved) {
        subscript.slices[axis] = Range{.start = part, .step = count};
      } else {
        subscript.slices[axis] = Range{size * part / count, size * (part + 1) / count};
      }
    }
    tiles[tile].ops.emplace_back(std::move(subscript));
  }
  return tiles;
}

}  // namespace lockstep::props
