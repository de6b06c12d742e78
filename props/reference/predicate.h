// What a predicate compares, and how.
#pragma once

#include "props/program/program.h"

namespace lockstep::props {

// Unlike decode_element, this gives bool and the 8-bit and 4-bit floats their real values.
[[nodiscard]] Scalar operand_value(const std::byte* element, DType dtype);

// The constant as an operand of this dtype meets it.
[[nodiscard]] Scalar constant_value(Scalar constant, DType dtype);

// Exact, whatever the two kinds. A NaN is only unequal.
[[nodiscard]] bool is_related(Scalar left, Relation relation, Scalar right);

}  // namespace lockstep::props
