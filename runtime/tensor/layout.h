// Shapes, and how a view's indices map onto its buffer. Offsets and strides count elements.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "runtime/tensor/dtype.h"

namespace lockstep {

inline constexpr std::uint32_t kMaxRank = 5;
inline constexpr std::uint64_t kMaxElements = 0xFFFF'FFFF;

// One 32-bit number per dimension: sizes, coordinates or a dimension order. Too many numbers, or
// one out of range, give rank 0, which every use refuses.
class Dims {
 public:
  constexpr Dims() = default;
  template <std::integral... Sizes>
    requires(sizeof...(Sizes) >= 1 && sizeof...(Sizes) <= kMaxRank)
  constexpr Dims(Sizes... sizes)  // NOLINT(google-explicit-constructor): written as {2, 3}.
      : values_{static_cast<std::uint32_t>(sizes)...},
        rank_((std::in_range<std::uint32_t>(sizes) && ...) ? sizeof...(Sizes) : 0) {}

  template <std::integral T>
  [[nodiscard]] static constexpr Dims from(std::span<const T> sizes) {
    if (sizes.size() > kMaxRank) return {};
    Dims dims;
    for (const T size : sizes) {
      if (!std::in_range<std::uint32_t>(size)) return {};
      dims.values_[dims.rank_++] = static_cast<std::uint32_t>(size);
    }
    return dims;
  }

  [[nodiscard]] constexpr std::uint32_t rank() const { return rank_; }
  [[nodiscard]] constexpr std::uint32_t operator[](std::uint32_t dim) const { return values_[dim]; }
  [[nodiscard]] constexpr std::span<const std::uint32_t> values() const {
    return {values_.data(), rank_};
  }

  friend constexpr bool operator==(const Dims&, const Dims&) = default;

 private:
  std::array<std::uint32_t, kMaxRank> values_{};
  std::uint32_t rank_ = 0;
};

using Shape = Dims;

// "[2, 3]".
[[nodiscard]] std::string to_string(const Dims& dims);

// Empty for rank 0, and when the non-zero sizes multiply to more than kMaxElements.
[[nodiscard]] std::optional<std::uint32_t> element_count(const Shape& shape);

// Element i lies at sum(i[d] * strides[d]). Unused dimensions are zero, so equal layouts have equal
// bytes. The members assume a layout made by dense() and view operations, or a validated one.
struct Layout {
  DType dtype;
  std::uint8_t rank;
  std::uint16_t reserved;
  std::array<std::uint32_t, kMaxRank> sizes;
  std::array<std::uint32_t, kMaxRank> strides;

  // Row-major. Empty for an unknown dtype or a shape that element_count() refuses.
  [[nodiscard]] static std::optional<Layout> dense(DType dtype, const Shape& shape);

  [[nodiscard]] Shape shape() const { return Shape::from(std::span(sizes.data(), rank)); }
  [[nodiscard]] std::uint32_t elements() const;
  // One past the highest offset; 0 for an empty layout.
  [[nodiscard]] std::uint64_t extent() const;
  // Whether the elements, in row-major order, are consecutive.
  [[nodiscard]] bool is_contiguous() const;
  // The coordinates of the element that is `position`th in row-major order.
  [[nodiscard]] Dims coordinates_of(std::uint32_t position) const;
  // The offset of that element.
  [[nodiscard]] std::uint64_t offset_of(std::uint64_t position) const;
  // Whether both visit the same offsets in the same shape.
  [[nodiscard]] bool walks_like(const Layout& other) const;

  friend bool operator==(const Layout& left, const Layout& right) {
    // Two pieces, each small enough that compilers compare it inline.
    return std::memcmp(&left, &right, offsetof(Layout, strides)) == 0 &&
           left.strides == right.strides;
  }
};

// "f32[2, 3]".
[[nodiscard]] std::string to_string(const Layout& layout);

}  // namespace lockstep
