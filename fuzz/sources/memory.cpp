#include "fuzz/sources/memory.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "fuzz/support/results.h"

namespace lockstep::fuzz::sources {
namespace {

// So many bytes of a hash never agree by chance.
constexpr std::ptrdiff_t kConvincingBytes = 8;

props::ViewOp as_view_op(const ViewChange& change, std::size_t rank) {
  const Sizes& numbers = change.numbers;
  std::vector<props::Slice> slices(rank, props::Range{});
  Sizes axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  switch (change.kind) {
    using enum ViewChange::Kind;
    case kSlice: slices[numbers[0]] = props::Range{numbers[1], numbers[2], numbers[3]}; break;
    case kBox:
      for (std::size_t dim = 0; dim < rank; ++dim) {
        slices[dim] = props::Range{numbers[rank + dim], numbers[rank + dim] + numbers[dim]};
      }
      break;
    case kTranspose: std::swap(axes[numbers[0]], axes[numbers[1]]); return props::Permute{axes};
    case kPermute: return props::Permute{numbers};
    case kReshape: return props::Reshape{numbers};
  }
  return props::Subscript{slices};
}

props::Selection selection_of(const Recast& recast) {
  std::vector<props::Element> elements{recast.start};
  for (std::size_t dim = 0; dim < recast.shape.size(); ++dim) {
    std::vector<props::Element> longer;
    for (const props::Element element : elements) {
      for (std::uint32_t index = 0; index < recast.shape[dim]; ++index) {
        longer.push_back(element + index * recast.strides[dim]);
      }
    }
    elements = std::move(longer);
  }
  return {recast.shape, std::move(elements)};
}

}  // namespace

Taint taint_of(std::span<const Cell> cells) {
  if (std::ranges::count(cells, Taint::kSurely, &Cell::taint) >= kConvincingBytes) {
    return Taint::kSurely;
  }
  Taint taint = Taint::kClean;
  std::map<std::uint32_t, std::uint32_t> parts_seen;
  for (const Cell& cell : cells) {
    if (cell.taint != Taint::kClean) taint = Taint::kPerhaps;
    if (cell.origin == 0) continue;
    std::uint32_t& seen = parts_seen[cell.origin];
    seen |= 1U << cell.part;
    if (seen + 1 == 1U << cell.parts) return Taint::kSurely;
  }
  return taint;
}

bool ModelBuffer::is_unwritten(std::uint32_t element) const {
  const std::uint32_t width = element_bytes(dtype);
  for (std::uint32_t part = 0; part < width; ++part) {
    const Cell& cell = cells[element * width + part];
    if (cell.origin != first_origin + element || cell.part != part) return false;
  }
  return true;
}

Footprint footprint_of(const ScriptView& view, const ModelBuffer& buffer) {
  Footprint footprint = view.recast ? Footprint{element_bytes(view.recast->dtype),
                                                view.recast->base_byte, selection_of(*view.recast)}
                                    : Footprint{element_bytes(buffer.dtype), 0,
                                                certain(props::select(buffer.shape, {}))};
  for (const ViewChange& change : view.changes) {
    const props::ViewOp op = as_view_op(change, footprint.selection.shape.size());
    footprint.selection = certain(props::select(footprint.selection, {&op, 1}));
  }
  return footprint;
}

Footprint footprint_of(const ScriptElement& element, const ModelBuffer& buffer) {
  Footprint footprint = footprint_of(element.view, buffer);
  std::size_t position = 0;
  for (std::size_t dim = 0; dim < element.index.size(); ++dim) {
    position = position * footprint.selection.shape[dim] + element.index[dim];
  }
  footprint.selection = {{1}, {footprint.selection.elements[position]}};
  return footprint;
}

}  // namespace lockstep::fuzz::sources
