#include "fuzz/sources/views.h"

#include <numeric>

namespace lockstep::fuzz::sources {
namespace {

using props::Choices;

std::optional<Recast> draw_recast(Choices& choices, const ModelBuffer& buffer) {
  const DType dtype = choices.percent(50) ? buffer.dtype : draw_dtype(choices);
  const std::uint32_t width = element_bytes(dtype);
  if (buffer.cells.size() < width) return std::nullopt;
  std::uint32_t base_byte = choices.below(buffer.cells.size() - width + 1) / 2;
  if (!choices.percent(25)) base_byte -= base_byte % width;
  // How far the last element may lie from the first.
  std::uint32_t reach = static_cast<std::uint32_t>(buffer.cells.size() - base_byte) / width - 1;
  Recast recast{dtype, base_byte, choices.below(reach / 2 + 1)};
  reach -= recast.start;
  for (std::uint32_t rank = choices.between(1, 3); rank > 0; --rank) {
    const std::uint32_t stride = choices.percent(50) ? choices.below(6) : 1;
    const std::uint32_t steps = choices.below(stride == 0 ? 3 : std::min(reach / stride, 7U) + 1);
    recast.shape.push_back(steps + 1);
    recast.strides.push_back(stride);
    reach -= steps * stride;
  }
  return recast;
}

ViewChange draw_change(Choices& choices, const props::Selection& selection) {
  using enum ViewChange::Kind;
  const Sizes& shape = selection.shape;
  const std::size_t rank = shape.size();
  const auto draw_size = [&](std::uint32_t most) {
    return choices.percent(4) ? 0 : most - choices.below(most);
  };
  const std::size_t kind =
      choices.weighted({4, 3, 1, 1, props::is_contiguous(selection) ? 2U : 0U});
  const std::uint32_t dim = choices.below(rank);
  Sizes numbers(rank);
  switch (static_cast<ViewChange::Kind>(kind)) {
    case kSlice: {
      const std::uint32_t start = choices.below(shape[dim]);
      return {kSlice, {dim, start, start + draw_size(shape[dim] - start), choices.between(1, 3)}};
    }
    case kBox:
      for (std::size_t at = 0; at < rank; ++at) {
        numbers[at] = draw_size(shape[at]);
        numbers.push_back(choices.below(shape[at] - numbers[at] + 1));
      }
      return {kBox, numbers};
    case kTranspose: return {kTranspose, {dim, choices.below(rank)}};
    case kPermute:
      std::iota(numbers.begin(), numbers.end(), 0);
      for (std::size_t at = 1; at < rank; ++at)
        std::swap(numbers[at], numbers[choices.below(at + 1)]);
      return {kPermute, numbers};
    case kReshape: break;
  }
  const auto count = static_cast<std::uint32_t>(selection.elements.size());
  const std::uint32_t rows = std::gcd(count, choices.between(1, 6));
  return {kReshape, choices.percent(50) ? Sizes{rows, count / rows} : Sizes{count}};
}

}  // namespace

DType draw_dtype(Choices& choices) { return static_cast<DType>(choices.below(kDTypeCount)); }

Sizes draw_shape(Choices& choices) {
  Sizes shape(1 + choices.weighted({8, 6, 2, 1, 1}));
  const std::uint32_t longest = std::array{16U, 5U, 3U, 2U, 2U}[shape.size() - 1];
  for (std::uint32_t& size : shape) size = choices.percent(1) ? 0 : choices.between(1, longest);
  return shape;
}

ScriptView draw_view(Choices& choices, std::uint32_t index, const ModelBuffer& buffer,
                     bool may_recast) {
  ScriptView view{index};
  if (may_recast && choices.percent(25)) view.recast = draw_recast(choices, buffer);
  for (std::size_t left = choices.weighted({4, 3, 2, 1}); left > 0; --left) {
    const Footprint footprint = footprint_of(view, buffer);
    if (footprint.size() == 0) break;
    view.changes.push_back(draw_change(choices, footprint.selection));
  }
  return view;
}

std::optional<ScriptElement> draw_element(Choices& choices, std::uint32_t index,
                                          const ModelBuffer& buffer, bool may_recast) {
  ScriptElement element{draw_view(choices, index, buffer, may_recast)};
  const Footprint footprint = footprint_of(element.view, buffer);
  if (footprint.size() == 0) return std::nullopt;
  for (const std::uint32_t size : footprint.selection.shape)
    element.index.push_back(choices.below(size));
  return element;
}

}  // namespace lockstep::fuzz::sources
