#include "conformance/sources/view_expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "runtime/base/memory.h"

namespace lockstep::conformance {
namespace {

void show_all_dimensions(ViewExpression& view, std::uint32_t rank) {
  view.rank = rank;
  view.dims.resize(rank);
  std::iota(view.dims.begin(), view.dims.end(), 0);
}

// None of these is for an operation whose result is empty. `view.selection` is still the operand's.
void subscript(ViewExpression& view, const props::Subscript& op) {
  std::vector<std::uint32_t> kept;
  for (std::size_t dim = 0; dim < view.dims.size(); ++dim) {
    const std::int64_t size = view.selection.shape[dim];
    const auto from_start = [size](std::int64_t bound) { return bound < 0 ? bound + size : bound; };
    const props::Slice slice = dim < op.slices.size() ? op.slices[dim] : props::Range();
    props::Range range;
    if (const auto* index = std::get_if<props::Index>(&slice)) {
      range = {from_start(index->position), from_start(index->position) + 1};
    } else {
      range = std::get<props::Range>(slice);
      kept.push_back(view.dims[dim]);
    }
    const std::int64_t start = from_start(range.start.value_or(0));
    const std::int64_t stop = from_start(range.stop.value_or(size));
    const std::int64_t step = range.step < stop - start ? range.step : stop - start;
    if (start == 0 && stop == size && step == 1) continue;
    view.text += fmt::format(".slice({}, {}, {}, {})", view.dims[dim], start, stop, step);
  }
  if (kept.empty()) kept.push_back(0);
  view.dims = std::move(kept);
}

void permute(ViewExpression& view, std::span<const std::uint32_t> axes) {
  std::vector<std::uint32_t> order;
  for (const std::uint32_t axis : axes) order.push_back(view.dims[axis]);
  for (std::uint32_t hidden = 0; hidden < view.rank; ++hidden) {
    if (std::ranges::count(view.dims, hidden) == 0) order.push_back(hidden);
  }
  if (!std::ranges::is_sorted(order))
    view.text += fmt::format(".permute({})", dims_expression(order));
  std::iota(view.dims.begin(), view.dims.end(), 0);
}

void apply(ViewExpression& view, const props::ViewOp& op) {
  std::visit(props::Overloaded{[&](const props::Subscript& slices) { subscript(view, slices); },
                               [&](const props::Permute& order) { permute(view, order.axes); },
                               [&](const props::Transpose&) {
                                 std::vector<std::uint32_t> axes(view.dims.size());
                                 std::iota(axes.rbegin(), axes.rend(), 0);
                                 permute(view, axes);
                               },
                               [&](const props::Reshape& to) {
                                 view.text +=
                                     fmt::format(".reshape({}, {})", dims_expression(to.shape),
                                                 to.shape.size());
                                 show_all_dimensions(view, size32(to.shape));
                               }},
             op);
}

}  // namespace

std::string dims_expression(std::span<const std::uint32_t> values) {
  std::string text;
  for (const std::uint32_t value : values)
    text += (text.empty() ? "" : ", ") + std::to_string(value);
  return "Dims{{" + text + "}}.at";
}

ViewExpression ViewExpression::whole(std::string name, std::uint32_t buffer,
                                     const props::Tensor& tensor) {
  ViewExpression view{std::move(name), buffer, tensor.dtype, tensor.direction == Direction::kIn,
                      props::select(tensor.shape, {}).value()};
  show_all_dimensions(view, size32(tensor.shape));
  return view;
}

ViewExpression ViewExpression::after(std::span<const props::ViewOp> ops) const {
  ViewExpression view = *this;
  for (const props::ViewOp& op : ops) {
    props::Selection next = props::select(view.selection, std::span(&op, 1)).value();
    if (!next.elements.empty()) {
      apply(view, op);
    } else if (!view.selection.elements.empty()) {
      view.text += fmt::format(".view({0}, {0})", dims_expression({}));
    }
    view.selection = std::move(next);
  }
  return view;
}

}  // namespace lockstep::conformance
