#include "runtime/tensor/layout.h"

#include <fmt/format.h>

#include <algorithm>

namespace lockstep {

std::string to_string(const Dims& dims) {
  return fmt::format("[{}]", fmt::join(dims.values(), ", "));
}

std::string to_string(const Layout& layout) {
  return fmt::format("{}{}", name_of(layout.dtype), to_string(layout.shape()));
}

std::optional<std::uint32_t> element_count(const Shape& shape) {
  if (shape.rank() == 0) return std::nullopt;
  std::uint64_t product = 1;
  bool empty = false;
  for (const std::uint32_t size : shape.values()) {
    empty = empty || size == 0;
    product *= std::max(size, 1U);
    if (product > kMaxElements) return std::nullopt;
  }
  return empty ? 0 : static_cast<std::uint32_t>(product);
}

std::optional<Layout> Layout::dense(DType dtype, const Shape& shape) {
  if (!is_known(dtype) || !element_count(shape)) return std::nullopt;
  Layout layout{.dtype = dtype, .rank = static_cast<std::uint8_t>(shape.rank())};
  std::uint32_t stride = 1;
  for (std::uint32_t dim = shape.rank(); dim-- > 0;) {
    layout.sizes[dim] = shape[dim];
    layout.strides[dim] = stride;
    stride *= std::max(shape[dim], 1U);
  }
  return layout;
}

std::uint32_t Layout::elements() const {
  std::uint32_t product = 1;
  for (std::uint32_t dim = 0; dim < rank; ++dim) product *= sizes[dim];
  return product;
}

std::uint64_t Layout::extent() const {
  if (elements() == 0) return 0;
  // Cannot wrap: the sizes, less one each, sum to under 2^32, since their product is under 2^32.
  std::uint64_t last = 0;
  for (std::uint32_t dim = 0; dim < rank; ++dim) {
    last += std::uint64_t{sizes[dim] - 1} * strides[dim];
  }
  return last + 1;
}

bool Layout::is_contiguous() const {
  if (elements() == 0) return true;
  std::uint32_t expected = 1;
  for (std::uint32_t dim = rank; dim-- > 0;) {
    if (sizes[dim] != 1 && strides[dim] != expected) return false;
    expected *= sizes[dim];
  }
  return true;
}

Dims Layout::coordinates_of(std::uint32_t position) const {
  std::array<std::uint32_t, kMaxRank> coordinates{};
  for (std::uint32_t dim = rank; dim-- > 0;) {
    coordinates[dim] = position % sizes[dim];
    position /= sizes[dim];
  }
  return Dims::from(std::span<const std::uint32_t>(coordinates.data(), rank));
}

std::uint64_t Layout::offset_of(std::uint64_t position) const {
  std::uint64_t offset = 0;
  for (std::uint32_t dim = rank; dim-- > 0;) {
    offset += position % sizes[dim] * strides[dim];
    position /= sizes[dim];
  }
  return offset;
}

bool Layout::walks_like(const Layout& other) const {
  if (sizes != other.sizes || rank != other.rank) return false;
  for (std::uint32_t dim = 0; dim < rank; ++dim) {
    if (sizes[dim] > 1 && strides[dim] != other.strides[dim]) return false;
  }
  return true;
}

}  // namespace lockstep
