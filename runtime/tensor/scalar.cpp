#include "runtime/tensor/scalar.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

namespace lockstep {
namespace {

static_assert(std::endian::native == std::endian::little, "elements and packets are little-endian");

std::uint64_t float_to_bits(float value, DType dtype) {
  if (dtype == DType::kF16) return Half::from(value).bits;
  if (dtype == DType::kBf16) return BFloat16::from(value).bits;
  return std::bit_cast<std::uint32_t>(value);
}

float bits_to_float(std::uint64_t bits, DType dtype) {
  if (dtype == DType::kF16) return Half{static_cast<std::uint16_t>(bits)}.to_float();
  if (dtype == DType::kBf16) return BFloat16{static_cast<std::uint16_t>(bits)}.to_float();
  return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

std::uint32_t spare_bits(DType dtype) { return 64 - 8 * element_bytes(dtype); }

std::int64_t sign_extend(std::uint64_t bits, DType dtype) {
  return static_cast<std::int64_t>(bits << spare_bits(dtype)) >> spare_bits(dtype);
}

}  // namespace

std::string to_string(Scalar scalar) {
  if (scalar.kind() == Scalar::Kind::kFloat) return fmt::format("{}", scalar.to_double());
  if (scalar.kind() == Scalar::Kind::kUnsigned) return fmt::format("{}", scalar.bits());
  return fmt::format("{}", static_cast<std::int64_t>(scalar.bits()));
}

std::optional<std::uint64_t> encode_element(Scalar value, DType dtype) {
  const std::uint64_t mask = ~std::uint64_t{0} >> spare_bits(dtype);
  if (kind_of(dtype) == NumberKind::kFloat) {
    const std::uint64_t bits = float_to_bits(static_cast<float>(value.to_double()), dtype);
    if (std::isfinite(value.to_double()) && std::isinf(bits_to_float(bits, dtype))) return {};
    return bits;
  }
  if (kind_of(dtype) == NumberKind::kSigned) {
    const auto whole = value.to_integer<std::int64_t>();
    if (!whole || sign_extend(static_cast<std::uint64_t>(*whole), dtype) != *whole) return {};
    return static_cast<std::uint64_t>(*whole) & mask;
  }
  const auto whole = value.to_integer<std::uint64_t>();
  if (!whole || *whole > (dtype == DType::kBool ? 1 : mask)) return {};
  return whole;
}

Scalar decode_element(const std::byte* element, DType dtype) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, element, element_bytes(dtype));
  if (kind_of(dtype) == NumberKind::kFloat) return static_cast<double>(bits_to_float(bits, dtype));
  if (kind_of(dtype) == NumberKind::kSigned) return sign_extend(bits, dtype);
  return bits;
}

}  // namespace lockstep
