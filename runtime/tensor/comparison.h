#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/tensor/scalar.h"

namespace lockstep {

// The values are wire codes.
enum class Comparison : std::uint8_t {
  kAlways,
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
};

// Compares an element with a constant by value, exactly. For f32, f16 and bf16 the constant is
// first rounded to the dtype, so that an element set to 0.1 equals 0.1. The 8- and 4-bit floats
// count as the numbers that they encode, the low half of a pair for f4e2m1. NaN satisfies only
// kNotEqual.
[[nodiscard]] bool compare_element(const std::byte* element, DType dtype, Comparison comparison,
                                   Scalar constant);

}  // namespace lockstep
