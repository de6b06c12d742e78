// NumPy's .npy format: versions 1 to 3, C or Fortran order, either byte order.
#pragma once

#include <cstddef>
#include <string_view>

#include "props/program/program.h"
#include "runtime/base/error.h"

namespace lockstep::props {

inline constexpr std::size_t kMaxNpyHeaderBytes = std::size_t{1} << 17;

// The elements, little-endian and row-major. Fails with kInvalidProgram if the file is damaged or
// holds another dtype or shape: nothing is converted.
[[nodiscard]] Result<Bytes> parse_npy(std::string_view file, DType dtype, const Shape& shape);

}  // namespace lockstep::props
