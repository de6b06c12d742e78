#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "runtime/tensor/dtype.h"

namespace lockstep {

// A 64-bit number that knows its kind, so that it is converted by value and never misread as bits.
class Scalar {
 public:
  // The values are wire codes.
  enum class Kind : std::uint8_t { kSigned, kUnsigned, kFloat };

  constexpr Scalar() = default;
  constexpr Scalar(Kind kind, std::uint64_t bits) : bits_(bits), kind_(kind) {}
  template <std::integral T>
  constexpr Scalar(T value)  // NOLINT(google-explicit-constructor): a number is a scalar.
      : Scalar(std::is_signed_v<T> ? Kind::kSigned : Kind::kUnsigned,
               static_cast<std::uint64_t>(value)) {}
  constexpr Scalar(double value)  // NOLINT(google-explicit-constructor): a number is a scalar.
      : Scalar(Kind::kFloat, std::bit_cast<std::uint64_t>(value)) {}

  [[nodiscard]] constexpr Kind kind() const { return kind_; }
  [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }

  [[nodiscard]] constexpr double to_double() const {
    if (kind_ == Kind::kFloat) return std::bit_cast<double>(bits_);
    return kind_ == Kind::kSigned ? static_cast<double>(static_cast<std::int64_t>(bits_))
                                  : static_cast<double>(bits_);
  }

  // Empty unless the value is a whole number that T holds.
  template <std::integral T>
  [[nodiscard]] constexpr std::optional<T> to_integer() const {
    if (kind_ == Kind::kSigned) return narrow<T>(static_cast<std::int64_t>(bits_));
    if (kind_ == Kind::kUnsigned) return narrow<T>(bits_);
    const double value = to_double();
    if (value >= 0 && value < 0x1p64) return whole<T, std::uint64_t>(value);
    if (value < 0 && value >= -0x1p63) return whole<T, std::int64_t>(value);
    return std::nullopt;
  }

  // The same for any arithmetic type; floats round, and bool tests for zero.
  template <class T>
    requires std::is_arithmetic_v<T>
  [[nodiscard]] constexpr std::optional<T> to() const {
    if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, bool>)
      return static_cast<T>(to_double());
    else
      return to_integer<T>();
  }

  // The same kind and bits: 1 and 1.0 differ.
  friend constexpr bool operator==(const Scalar&, const Scalar&) = default;

 private:
  template <class T, class Wide>
  static constexpr std::optional<T> narrow(Wide value) {
    if (!std::in_range<T>(value)) return std::nullopt;
    return static_cast<T>(value);
  }
  template <class T, class Wide>
  static constexpr std::optional<T> whole(double value) {
    const auto truncated = static_cast<Wide>(value);
    if (static_cast<double>(truncated) != value) return std::nullopt;
    return narrow<T>(truncated);
  }

  std::uint64_t bits_ = 0;
  Kind kind_ = Kind::kSigned;
};

[[nodiscard]] std::string to_string(Scalar scalar);

// The element of `dtype` with this value, in the low bytes. Floats round to nearest, by way of f32;
// opaque dtypes take their byte. Empty for a fraction or an out-of-range value in an integer dtype,
// and for a finite value that would round to infinity.
[[nodiscard]] std::optional<std::uint64_t> encode_element(Scalar value, DType dtype);

// Reads one element, which need not be aligned.
[[nodiscard]] Scalar decode_element(const std::byte* element, DType dtype);

}  // namespace lockstep
