#include "props/reference/predicate.h"

#include <cmath>
#include <compare>
#include <limits>

namespace lockstep::props {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

double f8e4m3_value(int byte) {
  const int exponent = byte / 8 % 16;
  const int eighths = byte % 8;
  if (exponent == 15 && eighths == 7) return kNan;
  const double size =
      exponent == 0 ? eighths / 512.0 : (1 + eighths / 8.0) * std::exp2(exponent - 7);
  return byte >= 128 ? -size : size;
}

double f4e2m1_value(int byte) {
  constexpr std::array kSizes{0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0};
  return byte % 16 >= 8 ? -kSizes[byte % 8] : kSizes[byte % 8];
}

// The nearest double, and what that is short by. Such pairs are ordered as the numbers are.
std::pair<double, std::int64_t> split(Scalar number) {
  const double nearest = number.to_double();
  if (number.kind() == Scalar::Kind::kFloat) return {nearest, 0};
  // Modulo 2^64, which the small difference survives.
  std::uint64_t whole = 0;
  if (nearest < 0) whole = static_cast<std::uint64_t>(static_cast<std::int64_t>(nearest));
  if (nearest > 0 && nearest < 0x1p64) whole = static_cast<std::uint64_t>(nearest);
  return {nearest, static_cast<std::int64_t>(number.bits() - whole)};
}

}  // namespace

Scalar operand_value(const std::byte* element, DType dtype) {
  const int byte = std::to_integer<int>(*element);
  if (dtype == DType::kBool) return byte == 0 ? 0 : 1;
  if (dtype == DType::kF8E4M3) return f8e4m3_value(byte);
  if (dtype == DType::kF8E8M0) return byte == 255 ? kNan : std::exp2(byte - 127);
  if (dtype == DType::kF4E2M1) return f4e2m1_value(byte);
  return decode_element(element, dtype);
}

Scalar constant_value(Scalar constant, DType dtype) {
  const std::optional<std::uint64_t> bits = encode_element(constant, dtype);
  if (kind_of(dtype) != NumberKind::kFloat || !bits) return constant;
  return decode_element(std::bit_cast<std::array<std::byte, 8>>(*bits).data(), dtype);
}

bool is_related(Scalar left, Relation relation, Scalar right) {
  const std::partial_ordering order = split(left) <=> split(right);
  switch (relation) {
    case Relation::kEqual: return order == 0;
    case Relation::kNotEqual: return order != 0;
    case Relation::kLess: return order < 0;
    case Relation::kLessOrEqual: return order <= 0;
    case Relation::kGreater: return order > 0;
    case Relation::kGreaterOrEqual: break;
  }
  return order >= 0;
}

}  // namespace lockstep::props
