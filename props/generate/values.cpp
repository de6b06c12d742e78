#include "props/generate/values.h"

#include <array>
#include <cstring>

#include "runtime/base/error.h"

namespace lockstep::props {
namespace {

// A prime, so that any stride visits every value before it repeats.
constexpr std::uint32_t kPlainValues = 251;

// Not zero, and exact in every dtype of its kind.
Scalar plain_value(std::uint32_t number, DType dtype) {
  const std::int64_t magnitude = number / 2 + 1;
  const std::int64_t alternating = number % 2 == 0 ? magnitude : -magnitude;
  switch (kind_of(dtype)) {
    case NumberKind::kFloat: return static_cast<double>(alternating) / 64;
    case NumberKind::kSigned: return alternating;
    case NumberKind::kBool: return magnitude % 2;
    case NumberKind::kUnsigned:
    case NumberKind::kOpaque: break;
  }
  return std::int64_t{number} + 1;
}

Scalar rough_value(std::uint64_t bits, DType dtype) {
  if (kind_of(dtype) == NumberKind::kFloat) return static_cast<double>(bits >> 11) * 0x1p-51 - 2;
  if (dtype == DType::kBool) bits &= 1;
  const Scalar value = decode_element(std::bit_cast<std::array<std::byte, 8>>(bits).data(), dtype);
  const auto as_signed = value.to_integer<std::int64_t>();
  return as_signed ? Scalar(*as_signed) : value;
}

}  // namespace

Scalar some_value(Choices& choices, DType dtype, bool rough) {
  const std::uint32_t number = choices.below(kPlainValues);
  return rough ? rough_value(Random(number).next(), dtype) : plain_value(number, dtype);
}

Bytes some_elements(Choices& choices, DType dtype, std::size_t count, bool rough) {
  const std::uint32_t seed = choices.below(1 << 16);
  Random random(seed);
  const std::uint32_t stride = 1 + seed / kPlainValues % (kPlainValues - 1);
  std::uint32_t number = seed % kPlainValues;
  const std::size_t width = element_bytes(dtype);
  Bytes bytes(count * width);
  for (std::size_t position = 0; position < count; ++position) {
    const auto element = encode_element(
        rough ? rough_value(random.next(), dtype) : plain_value(number, dtype), dtype);
    invariant(element.has_value(), "a generated value suits its dtype");
    const std::uint64_t bits = element.value_or(0);
    std::memcpy(&bytes[position * width], &bits, width);
    number = (number + stride) % kPlainValues;
  }
  return bytes;
}

}  // namespace lockstep::props
