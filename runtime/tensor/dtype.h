#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace lockstep {

// The values are wire codes.
enum class DType : std::uint8_t {
  kF32,
  kF16,
  kI32,
  kI16,
  kI8,
  kU8,
  kBf16,
  kI64,
  kU64,
  kU16,
  kU32,
  kBool,
  kF8E4M3,
  kF8E8M0,
  kF4E2M1,  // One element is a byte that packs two values.
};
inline constexpr std::uint8_t kDTypeCount = 15;

// Opaque elements are stored, filled and copied as bytes, and have no built-in arithmetic.
enum class NumberKind : std::uint8_t { kFloat, kSigned, kUnsigned, kBool, kOpaque };

struct DTypeTraits {
  std::string_view name;
  std::uint8_t bytes;
  NumberKind kind;
};

inline constexpr std::array<DTypeTraits, kDTypeCount> kDTypeTraits{{
    {"f32", 4, NumberKind::kFloat},
    {"f16", 2, NumberKind::kFloat},
    {"i32", 4, NumberKind::kSigned},
    {"i16", 2, NumberKind::kSigned},
    {"i8", 1, NumberKind::kSigned},
    {"u8", 1, NumberKind::kUnsigned},
    {"bf16", 2, NumberKind::kFloat},
    {"i64", 8, NumberKind::kSigned},
    {"u64", 8, NumberKind::kUnsigned},
    {"u16", 2, NumberKind::kUnsigned},
    {"u32", 4, NumberKind::kUnsigned},
    {"bool", 1, NumberKind::kBool},
    {"f8e4m3", 1, NumberKind::kOpaque},
    {"f8e8m0", 1, NumberKind::kOpaque},
    {"f4e2m1", 1, NumberKind::kOpaque},
}};

constexpr bool is_known(DType dtype) { return static_cast<std::uint8_t>(dtype) < kDTypeCount; }
constexpr const DTypeTraits& traits_of(DType dtype) {
  return kDTypeTraits[static_cast<std::uint8_t>(dtype)];
}
constexpr std::string_view name_of(DType dtype) { return traits_of(dtype).name; }
constexpr std::uint32_t element_bytes(DType dtype) { return traits_of(dtype).bytes; }
constexpr NumberKind kind_of(DType dtype) { return traits_of(dtype).kind; }
constexpr bool has_arithmetic(DType dtype) {
  return kind_of(dtype) != NumberKind::kBool && kind_of(dtype) != NumberKind::kOpaque;
}

constexpr std::optional<DType> dtype_named(std::string_view name) {
  for (std::uint8_t code = 0; code < kDTypeCount; ++code) {
    if (kDTypeTraits[code].name == name) return DType{code};
  }
  return std::nullopt;
}

// The 16-bit floats are storage types: compute in float and round to nearest, ties to even.
struct Half {
  std::uint16_t bits;
  [[nodiscard]] static Half from(float value);
  [[nodiscard]] float to_float() const;
};
struct BFloat16 {
  std::uint16_t bits;
  [[nodiscard]] static BFloat16 from(float value);
  // Inline, so that loops over it vectorise.
  [[nodiscard]] float to_float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

template <class T>
consteval DType dtype_of() {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, float>)
    return DType::kF32;
  else if constexpr (std::is_same_v<Plain, Half>)
    return DType::kF16;
  else if constexpr (std::is_same_v<Plain, BFloat16>)
    return DType::kBf16;
  else if constexpr (std::is_same_v<Plain, bool>)
    return DType::kBool;
  else {
    static_assert(std::is_integral_v<Plain>, "no dtype holds this type");
    constexpr NumberKind kKind =
        std::is_signed_v<Plain> ? NumberKind::kSigned : NumberKind::kUnsigned;
    std::uint8_t code = 0;
    while (kDTypeTraits[code].kind != kKind || kDTypeTraits[code].bytes != sizeof(Plain)) ++code;
    return DType{code};
  }
}

}  // namespace lockstep
