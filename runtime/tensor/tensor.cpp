#include "runtime/tensor/tensor.h"

#include <fmt/core.h>

#include <algorithm>

namespace lockstep {

Tensor Tensor::with_fault(Fault fault, std::uint32_t dim, std::int64_t first,
                          std::int64_t second) const {
  const auto half = [](std::int64_t value, int shift) {
    return static_cast<std::uint32_t>(value >> shift);
  };
  Tensor failed = *this;
  if (faulty()) return failed;
  failed.fault_ = fault;
  failed.layout_.strides = {dim, half(first, 0), half(first, 32), half(second, 0),
                            half(second, 32)};
  return failed;
}

Tensor Tensor::bad_slice(std::uint32_t dim, std::int64_t start, std::int64_t end,
                         std::int64_t step) const {
  if (dim >= rank()) return with_fault(Fault::kNoSuchDimension, dim);
  return step < 1 ? with_fault(Fault::kBadStep, dim, step)
                  : with_fault(Fault::kSliceOutOfBounds, dim, start, end);
}

Tensor Tensor::bad_index(std::uint32_t dim, std::int64_t index) const {
  return with_fault(dim >= rank() ? Fault::kNoSuchDimension : Fault::kIndexOutOfBounds, dim, index);
}

Tensor Tensor::view(const Shape& shape, const Dims& offsets) const {
  if (faulty()) return *this;
  if (shape.rank() != rank() || offsets.rank() != rank()) return with_fault(Fault::kBadBox);
  const bool empty = std::ranges::count(shape.values(), 0U) > 0;
  Tensor box = *this;
  for (std::uint32_t dim = 0; dim < rank(); ++dim) {
    const std::int64_t start = empty ? 0 : offsets[dim];
    box = box.slice(dim, start, start + shape[dim]);
  }
  return box;
}

Tensor Tensor::at(const Dims& coordinates) const {
  if (!faulty() && coordinates.rank() != rank()) return with_fault(Fault::kBadBox);
  Tensor element = *this;
  for (const std::uint32_t index : coordinates.values()) element = element.select(0, index);
  return element;
}

Tensor Tensor::transpose(std::uint32_t first, std::uint32_t second) const {
  if (faulty()) return *this;
  const std::uint32_t higher = std::max(first, second);
  if (higher >= rank()) return with_fault(Fault::kNoSuchDimension, higher);
  Tensor swapped = *this;
  std::swap(swapped.layout_.sizes[first], swapped.layout_.sizes[second]);
  std::swap(swapped.layout_.strides[first], swapped.layout_.strides[second]);
  return swapped;
}

Tensor Tensor::permute(const Dims& order) const {
  if (faulty()) return *this;
  if (order.rank() != rank()) return with_fault(Fault::kBadPermutation);
  Tensor permuted = *this;
  for (std::uint32_t dim = 0; dim < rank(); ++dim) {
    if (order[dim] >= rank() || std::ranges::count(order.values(), order[dim]) != 1) {
      return with_fault(Fault::kBadPermutation);
    }
    permuted.layout_.sizes[dim] = layout_.sizes[order[dim]];
    permuted.layout_.strides[dim] = layout_.strides[order[dim]];
  }
  return permuted;
}

Tensor Tensor::reshape(const Shape& shape) const {
  if (faulty()) return *this;
  const auto dense = Layout::dense(dtype(), shape);
  if (!dense || dense->elements() != layout_.elements()) {
    return with_fault(Fault::kReshapeToOtherCount);
  }
  if (!layout_.is_contiguous()) return with_fault(Fault::kReshapeOfStrided);
  Tensor reshaped = *this;
  reshaped.layout_ = *dense;
  return reshaped;
}

Status Tensor::status() const {
  if (!faulty()) return {};
  const std::string from = to_string(shape());
  const auto operand = [this](std::size_t at) {
    return static_cast<std::int64_t>(std::uint64_t{layout_.strides[at + 1]} << 32 |
                                     layout_.strides[at]);
  };
  const std::uint32_t dim = layout_.strides[0];
  const std::int64_t first = operand(1);
  const std::int64_t second = operand(3);
  const auto out_of_bounds = [&](const std::string& what) {
    return fail(ErrorCode::kViewOutOfBounds,
                fmt::format("{} does not fit dimension {} of shape {}; keep it within 0:{}, or "
                            "enlarge the tensor",
                            what, dim, from, size(dim)));
  };
  const auto invalid = [](std::string why) {
    return fail(ErrorCode::kInvalidProgram, std::move(why));
  };
  switch (fault_) {
    case Fault::kNone: break;
    case Fault::kSliceOutOfBounds: return out_of_bounds(fmt::format("slice {}:{}", first, second));
    case Fault::kIndexOutOfBounds: return out_of_bounds(fmt::format("index {}", first));
    case Fault::kNoSuchDimension:
      return invalid(fmt::format("shape {} has no dimension {}", from, dim));
    case Fault::kBadStep: return invalid(fmt::format("a step must be positive, not {}", first));
    case Fault::kBadBox:
      return invalid(
          fmt::format("a box in shape {} needs {} sizes and offsets, none negative", from, rank()));
    case Fault::kBadPermutation:
      return invalid(fmt::format("a permutation must name each dimension of {} once", from));
    case Fault::kReshapeOfStrided:
      return invalid("only a contiguous view can be reshaped; copy it to a temporary first");
    case Fault::kReshapeToOtherCount:
      return invalid(fmt::format("a reshape of {} needs 1 to {} dimensions and {} elements", from,
                                 kMaxRank, layout_.elements()));
  }
  return {};
}

}  // namespace lockstep
