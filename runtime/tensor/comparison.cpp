#include "runtime/tensor/comparison.h"

#include <cmath>
#include <compare>
#include <limits>

#include "runtime/base/checksum.h"

namespace lockstep {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "it holds every Scalar exactly");

long double exact_value(Scalar scalar) {
  if (scalar.kind() == Scalar::Kind::kFloat) return scalar.to_double();
  if (scalar.kind() == Scalar::Kind::kUnsigned) return scalar.bits();
  return static_cast<std::int64_t>(scalar.bits());
}

// A float with a sign, subnormals and no infinity.
double small_float(std::uint32_t code, int exponent_bits, int mantissa_bits) {
  const int mantissa = static_cast<int>(code) & ((1 << mantissa_bits) - 1);
  const int exponent = static_cast<int>(code >> mantissa_bits) & ((1 << exponent_bits) - 1);
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const double magnitude =
      exponent == 0 ? std::ldexp(mantissa, 1 - bias - mantissa_bits)
                    : std::ldexp(mantissa + (1 << mantissa_bits), exponent - bias - mantissa_bits);
  return (code >> (exponent_bits + mantissa_bits) & 1) != 0 ? -magnitude : magnitude;
}

Scalar value_of(const std::byte* element, DType dtype) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  const auto code = std::to_integer<std::uint32_t>(*element);
  switch (dtype) {
    case DType::kBool: return code != 0;
    case DType::kF8E4M3: return (code & 0x7F) == 0x7F ? kNan : small_float(code, 4, 3);
    case DType::kF8E8M0: return code == 0xFF ? kNan : std::ldexp(1.0, static_cast<int>(code) - 127);
    case DType::kF4E2M1: return small_float(code, 2, 1);
    default: return decode_element(element, dtype);
  }
}

}  // namespace

bool compare_element(const std::byte* element, DType dtype, Comparison comparison,
                     Scalar constant) {
  if (kind_of(dtype) == NumberKind::kFloat) {
    if (const auto rounded = encode_element(constant, dtype)) {
      constant = decode_element(bytes_of(*rounded).data(), dtype);
    }
  }
  const std::partial_ordering order =
      exact_value(value_of(element, dtype)) <=> exact_value(constant);
  switch (comparison) {
    case Comparison::kEqual: return std::is_eq(order);
    case Comparison::kNotEqual: return std::is_neq(order);
    case Comparison::kLess: return std::is_lt(order);
    case Comparison::kLessOrEqual: return std::is_lteq(order);
    case Comparison::kGreater: return std::is_gt(order);
    case Comparison::kGreaterOrEqual: return std::is_gteq(order);
    case Comparison::kAlways: break;
  }
  return true;
}

}  // namespace lockstep
