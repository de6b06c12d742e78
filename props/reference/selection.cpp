#include "props/reference/selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "props/program/limits.h"
#include "props/program/view_text.h"

namespace lockstep::props {
namespace {

// One dimension of a result: `count` entries of the operand's list, `gap` apart.
struct Run {
  std::uint32_t count = 1;
  std::uint64_t gap = 0;
};

bool are_consecutive(std::span<const Element> elements) {
  const auto is_jump = [](Element element, Element next) { return next != element + 1ULL; };
  return std::ranges::adjacent_find(elements, is_jump) == elements.end();
}

class Selector {
 public:
  explicit Selector(const Shape& shape) : shape_(shape) {}
  // It borrows `whole`.
  explicit Selector(const Selection& whole)
      : shape_(whole.shape), list_(whole.elements), listed_(true) {}

  Status operator()(const Subscript& subscript) {
    if (subscript.slices.size() > rank()) {
      return fail(ErrorCode::kInvalidProgram,
                  fmt::format("{} slices for a view of rank {}", subscript.slices.size(), rank()));
    }
    std::uint64_t first = 0;
    std::array<Run, kMaxTensorRank> runs;
    std::size_t kept = 0;
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      const std::int64_t size = shape_[axis];
      const auto from_start = [&](std::int64_t bound) { return bound < 0 ? bound + size : bound; };
      const Slice slice = axis < subscript.slices.size() ? subscript.slices[axis] : Range{};
      if (const auto* index = std::get_if<Index>(&slice)) {
        const std::int64_t position = from_start(index->position);
        if (position < 0 || position >= size) return out_of_bounds(axis);
        first += position * gap_along(axis);
        continue;
      }
      const auto& range = std::get<Range>(slice);
      const std::int64_t start = from_start(range.start.value_or(0));
      const std::int64_t stop = from_start(range.stop.value_or(size));
      if (start < 0 || start > stop || stop > size) return out_of_bounds(axis);
      const std::int64_t count = start == stop ? 0 : 1 + (stop - start - 1) / range.step;
      first += start * gap_along(axis);
      runs[kept++] = {static_cast<std::uint32_t>(count), range.step * gap_along(axis)};
    }
    gather(first, std::span(runs).first(std::max<std::size_t>(kept, 1)));
    return {};
  }

  Status operator()(Transpose /*op*/) {
    std::array<std::uint32_t, kMaxTensorRank> axes{};
    for (std::uint32_t axis = 0; axis < rank(); ++axis) axes[rank() - 1 - axis] = axis;
    reorder(std::span(axes).first(rank()));
    return {};
  }

  Status operator()(const Permute& permute) {
    bool sound = permute.axes.size() == rank();
    for (std::uint32_t axis = 0; axis < rank(); ++axis) {
      sound = sound && std::ranges::count(permute.axes, axis) == 1;
    }
    if (!sound) {
      return fail(ErrorCode::kInvalidProgram,
                  fmt::format("permute must name each of the {} dimensions once", rank()));
    }
    reorder(permute.axes);
    return {};
  }

  Status operator()(const Reshape& reshape) {
    if (reshape.shape.empty() || reshape.shape.size() > kMaxTensorRank ||
        element_count(reshape.shape) != element_count(shape_)) {
      return fail(
          ErrorCode::kInvalidProgram,
          fmt::format("cannot reshape {} to {}", shape_text(shape_), shape_text(reshape.shape)));
    }
    if (listed_ && !are_consecutive(list_)) {
      return fail(ErrorCode::kInvalidProgram, "cannot reshape a view that is not contiguous");
    }
    shape_ = reshape.shape;
    return {};
  }

  Result<Selection> apply(std::span<const ViewOp> ops) && {
    for (const ViewOp& op : ops) LOCKSTEP_TRY(std::visit(*this, op));
    if (!listed_) {
      picked_.resize(element_count(shape_));
      std::iota(picked_.begin(), picked_.end(), Element{0});
    } else if (list_.data() != picked_.data()) {
      picked_.assign(list_.begin(), list_.end());
    }
    return Selection{std::move(shape_), std::move(picked_)};
  }

 private:
  [[nodiscard]] std::size_t rank() const { return shape_.size(); }

  // How far apart, in the list, neighbours along this dimension are.
  [[nodiscard]] std::uint64_t gap_along(std::size_t axis) const {
    std::uint64_t gap = 1;
    for (std::size_t inner = axis + 1; inner < rank(); ++inner) gap *= shape_[inner];
    return gap;
  }

  [[nodiscard]] std::unexpected<Error> out_of_bounds(std::size_t axis) const {
    return fail(ErrorCode::kViewOutOfBounds,
                fmt::format("slice {} does not lie within shape {}", axis, shape_text(shape_)));
  }

  void reorder(std::span<const std::uint32_t> axes) {
    std::array<Run, kMaxTensorRank> runs;
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      runs[axis] = {shape_[axes[axis]], gap_along(axes[axis])};
    }
    gather(0, std::span(runs).first(rank()));
  }

  void gather(std::uint64_t first, std::span<const Run> runs) {
    shape_.resize(runs.size());
    std::ranges::transform(runs, shape_.begin(), &Run::count);
    std::vector<Element> picked(element_count(shape_));
    if (!picked.empty()) pick(first, runs, picked.data());
    list_ = picked_ = std::move(picked);
    listed_ = true;
  }

  // Returns the end of what it wrote.
  Element* pick(std::uint64_t first, std::span<const Run> runs, Element* picked) const {
    const auto [count, gap] = runs.front();
    if (runs.size() > 1) {
      for (std::uint64_t step = 0; step < count; ++step)
        picked = pick(first + step * gap, runs.subspan(1), picked);
      return picked;
    }
    if (listed_) {
      for (std::uint64_t step = 0; step < count; ++step) picked[step] = list_[first + step * gap];
    } else {
      auto entry = static_cast<Element>(first);
      for (Element& element : std::span(picked, count))
        element = std::exchange(entry, entry + static_cast<Element>(gap));
    }
    return picked + count;
  }

  Shape shape_;
  // The operand's elements: those of the whole, or what the latest operation picked.
  std::span<const Element> list_;
  std::vector<Element> picked_;
  // Until then the list is 0, 1, 2... and is not stored, so that a tile costs only its own size.
  bool listed_ = false;
};

}  // namespace

Result<Selection> select(const Shape& shape, std::span<const ViewOp> ops) {
  return Selector(shape).apply(ops);
}

Result<Selection> select(const Selection& whole, std::span<const ViewOp> ops) {
  return Selector(whole).apply(ops);
}

Selection select_sound(const Body& body, const View& view) {
  auto selection = select(body.tensor(view.tensor).shape, view.ops);
  invariant(selection.has_value(), "the view is sound");
  return *std::move(selection);
}

bool is_contiguous(const Selection& selection) { return are_consecutive(selection.elements); }

bool share_an_element(const Selection& first, const Selection& second) {
  if (first.elements.empty() || second.elements.empty()) return false;
  const Element lowest = first.elements.front();
  const Element highest = first.elements.back();
  if (second.elements.back() < lowest || second.elements.front() > highest) return false;
  std::vector<bool> in_first(std::size_t{highest} - lowest + 1);
  for (const Element element : first.elements) in_first[element - lowest] = true;
  return std::ranges::any_of(second.elements, [&](Element element) {
    return element >= lowest && element <= highest && in_first[element - lowest];
  });
}

}  // namespace lockstep::props
