#include <fmt/core.h>

#include <cmath>

#include "fuzz/api/episodes.h"

namespace lockstep::fuzz::api {
namespace {

// Holds every scalar and every element exactly.
using Exact = long double;
constexpr Exact kInfinity = std::numeric_limits<Exact>::infinity();
constexpr Exact kNan = std::numeric_limits<Exact>::quiet_NaN();

struct Format {
  DType dtype;
  const char* name;
  int bits;
  // Of a float; otherwise 0.
  int mantissa = 0;
  // Of what encodes as a whole number.
  Exact least = 0;
  Exact most = 255;

  [[nodiscard]] int bias() const { return (1 << (bits - mantissa - 2)) - 1; }
};

constexpr auto kFormats = std::to_array<Format>({
    {DType::kF32, "f32", 32, 23},
    {DType::kF16, "f16", 16, 10},
    {DType::kBf16, "bf16", 16, 7},
    {DType::kI8, "i8", 8, 0, -128, 127},
    {DType::kI16, "i16", 16, 0, -32768, 32767},
    {DType::kI32, "i32", 32, 0, -0x1p31L, 0x1p31L - 1},
    {DType::kI64, "i64", 64, 0, -0x1p63L, 0x1p63L - 1},
    {DType::kU8, "u8", 8},
    {DType::kU16, "u16", 16, 0, 0, 65535},
    {DType::kU32, "u32", 32, 0, 0, 0x1p32L - 1},
    {DType::kU64, "u64", 64, 0, 0, 0x1p64L - 1},
    {DType::kBool, "bool", 8, 0, 0, 1},
    {DType::kF8E4M3, "f8e4m3", 8},
    {DType::kF8E8M0, "f8e8m0", 8},
    {DType::kF4E2M1, "f4e2m1", 8},
});

Exact value_of(Scalar scalar) {
  if (scalar.kind() == Scalar::Kind::kFloat) return std::bit_cast<double>(scalar.bits());
  const bool is_negative = scalar.kind() == Scalar::Kind::kSigned && scalar.bits() >> 63 != 0;
  return static_cast<Exact>(scalar.bits()) - (is_negative ? 0x1p64L : 0);
}

bool same(Exact left, Exact right) {
  return left == right || (std::isnan(left) && std::isnan(right));
}

// What get() gives for these bits.
Exact stored_value(std::uint64_t bits, const Format& format) {
  const bool sign = bits >> (format.bits - 1) != 0;
  if (format.mantissa == 0)
    return static_cast<Exact>(bits) -
           (sign && format.least < 0 ? std::ldexp(1.0L, format.bits) : 0);
  const Exact fraction =
      std::ldexp(static_cast<Exact>(bits % (1U << format.mantissa)), -format.mantissa);
  const int exponent = static_cast<int>(bits >> format.mantissa) % (2 * format.bias() + 2);
  Exact size =
      std::ldexp(fraction + (exponent != 0 ? 1 : 0), std::max(exponent, 1) - format.bias());
  if (exponent == 2 * format.bias() + 1) size = fraction == 0 ? kInfinity : kNan;
  return sign ? -size : size;
}

// What a predicate sees.
Exact compared_value(std::uint64_t bits, const Format& format) {
  constexpr std::array<Exact, 8> kFourBit{0, 0.5, 1, 1.5, 2, 3, 4, 6};
  const int low = static_cast<int>(bits % 128);
  switch (format.dtype) {
    case DType::kBool: return bits != 0 ? 1 : 0;
    case DType::kF4E2M1: return kFourBit[low % 8] * (low % 16 < 8 ? 1 : -1);
    case DType::kF8E8M0: return bits == 255 ? kNan : std::ldexp(0x1p-127L, static_cast<int>(bits));
    case DType::kF8E4M3:
      if (low == 127) return kNan;
      return (low < 8 ? low : (8 + low % 8) << (low / 8 - 1)) / (bits < 128 ? 512.0L : -512.0L);
    default: return stored_value(bits, format);
  }
}

Exact round_to(Exact value, const Format& format) {
  if (!std::isfinite(value) || value == 0) return value;
  const int step = std::max(std::ilogb(value), 1 - format.bias()) - format.mantissa;
  const Exact rounded = std::ldexp(std::nearbyint(std::ldexp(value, -step)), step);
  return std::abs(rounded) >= std::ldexp(2.0L, format.bias()) ? rounded * kInfinity : rounded;
}

// Empty if the dtype has no such value.
std::optional<Exact> converted(Exact value, const Format& format) {
  if (format.mantissa == 0) {
    const bool fits = value == std::trunc(value) && value >= format.least && value <= format.most;
    return fits ? std::optional(value) : std::nullopt;
  }
  const Exact rounded = round_to(round_to(static_cast<double>(value), kFormats[0]), format);
  return std::isinf(rounded) && !std::isinf(value) ? std::nullopt : std::optional(rounded);
}

// At or next to `near`, or to a power of two, in any kind that holds it.
Scalar draw_scalar(props::Choices& choices, Exact near) {
  if (choices.percent(50)) {
    near = std::ldexp(
        choices.percent(40) ? -1.0L : 1.0L,
        one_of(choices, {0, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64, 128, -14, -25, -150}));
  }
  if (choices.percent(5)) near = one_of(choices, {0.0L, kInfinity, -kInfinity, kNan});
  near += one_of(choices, {0.0L, 0.0L, 0.0L, 1.0L, -1.0L, 0.5L, -near * 0x1p-12L, near * 0x1p-11L,
                           near * 0x1p-8L, near * 0x1p-30L});
  const std::uint32_t kind = near == std::trunc(near) ? choices.below(3) : 2;
  if (kind == 0 && near >= -0x1p63L && near < 0x1p63L) return static_cast<std::int64_t>(near);
  if (kind <= 1 && near >= 0 && near < 0x1p64L) return static_cast<std::uint64_t>(near);
  return static_cast<double>(near);
}

template <class T>
void check_conversion(Scalar scalar, const Format& format) {
  const std::optional<T> actual = scalar.to<T>();
  const std::optional<Exact> expected = converted(value_of(scalar), format);
  require(dtype_of<T>() == format.dtype && actual.has_value() == expected.has_value() &&
              (!actual || *actual == *expected),
          "a scalar is converted wrongly");
}

void check_one(props::Choices& choices, const Format& format) {
  Random random(choices.below(1 << 16));
  const std::uint64_t bits =
      one_of<std::uint64_t>(
          choices, {random.next(), random.next(), random.next() << 56, ~0ULL, ~0ULL >> 1, 0}) >>
      (64 - format.bits);
  const std::byte* element = bytes_of(bits).data();
  const Exact left = compared_value(bits, format);
  const Scalar scalar = draw_scalar(choices, left);
  const auto check = [&](bool holds, const char* what) {
    if (!holds)
      require(false, fmt::format("{} is wrong for {} {:#x} and {}", what, format.name, bits,
                                 to_string(scalar)));
  };
  check(same(value_of(decode_element(element, format.dtype)), stored_value(bits, format)),
        "decoding");

  const std::optional<Exact> expected = converted(value_of(scalar), format);
  const std::optional<std::uint64_t> encoded = encode_element(scalar, format.dtype);
  check(encoded.has_value() == expected.has_value() &&
            (!encoded || same(stored_value(*encoded, format), *expected)),
        "encoding");

  const Exact right = expected.value_or(value_of(scalar));
  const std::array<bool, 7> truths{true, left == right, left != right,
                                   left<right, left <= right, left> right, left >= right};
  for (std::size_t code = 0; code < truths.size(); ++code)
    check(compare_element(element, format.dtype, static_cast<Comparison>(code), scalar) ==
              truths[code],
          "a comparison");

  check(same(std::strtold(to_string(scalar).c_str(), nullptr), value_of(scalar)) ||
            (scalar.kind() == Scalar::Kind::kFloat &&
             same(std::strtod(to_string(scalar).c_str(), nullptr), value_of(scalar))),
        "the text");
  check_conversion<std::int8_t>(scalar, kFormats[3]);
  check_conversion<std::int64_t>(scalar, kFormats[6]);
  check_conversion<std::uint32_t>(scalar, kFormats[9]);
  check_conversion<std::uint64_t>(scalar, kFormats[10]);
}

}  // namespace

void convert_numbers(Session& session) {
  // From a seed, since each takes many choices.
  props::Choices choices(session.choices.below(1 << 24));
  for (const Format& format : kFormats) {
    require(dtype_named(format.name) == format.dtype && name_of(format.dtype) == format.name &&
                std::cmp_equal(8 * element_bytes(format.dtype), format.bits),
            "a dtype's name or size is wrong");
    check_one(choices, format);
  }
  require(!dtype_named("f64"), "an unknown dtype is found");
}

}  // namespace lockstep::fuzz::api
