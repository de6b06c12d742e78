// Numbers that keep results informative: distinct, never NaN, and for floats small enough that
// chains of products mostly stay finite. `rough` ones use every bit, so that sums round and wrap.
#pragma once

#include <cstddef>

#include "props/generate/choices.h"
#include "props/program/program.h"

namespace lockstep::props {

// A value that `dtype` holds.
[[nodiscard]] Scalar some_value(Choices& choices, DType dtype, bool rough);

// All from one decision, so that a fuzzer's bytes are not spent on them.
[[nodiscard]] Bytes some_elements(Choices& choices, DType dtype, std::size_t count, bool rough);

}  // namespace lockstep::props
