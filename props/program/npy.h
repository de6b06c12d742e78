// NumPy's .npy format: versions 1 to 3, C or Fortran order, either byte order.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "props/program/program.h"
#include "runtime/base/error.h"

namespace lockstep::props {

inline constexpr std::size_t kMaxNpyHeaderBytes = std::size_t{1} << 17;

// The elements, little-endian and row-major. Fails with kInvalidProgram if the file is damaged or
// holds another dtype or shape: nothing is converted.
[[nodiscard]] Result<Bytes> parse_npy(std::string_view file, DType dtype, const Shape& shape);

// A version 1 file of these row-major elements. Those that NumPy has no type for are raw ("V2" for
// bf16), or for the 8-bit floats "u1".
[[nodiscard]] std::string npy_file(DType dtype, const Shape& shape,
                                   std::span<const std::byte> elements);

}  // namespace lockstep::props
