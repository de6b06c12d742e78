// What the orchestration and the kernels both do with a descriptor.
#pragma once

#include "fuzz/sources/script.h"
#include "lockstep_pto/chip_tensor.h"

namespace lockstep::fuzz::sources {

// Of all that a kernel must see as the orchestration passed it.
inline std::uint64_t fingerprint(std::uint64_t digest, const ChipTensor& tensor) {
  for (const std::uint64_t field : std::initializer_list<std::uint64_t>{
           tensor.buffer.size, tensor.numel() == 0 ? 0 : tensor.start_offset,
           static_cast<std::uint64_t>(tensor.version), tensor.ndims, to_u64(tensor.dtype),
           tensor.manual_dep, tensor.is_contiguous}) {
    digest = fold(digest, field);
  }
  for (std::uint32_t dim = 0; dim < tensor.ndims; ++dim) {
    digest = fold(fold(digest, tensor.shapes[dim]), tensor.strides[dim]);
  }
  return digest;
}

// `position` counts in row-major order.
inline std::uint8_t* element_at(const ChipTensor& tensor, std::uint64_t position) {
  std::uint64_t offset = tensor.start_offset;
  for (std::uint32_t dim = tensor.ndims; dim-- > 0; position /= tensor.shapes[dim]) {
    offset += position % tensor.shapes[dim] * tensor.strides[dim];
  }
  return from_u64<std::uint8_t*>(tensor.buffer.addr + offset * get_element_size(tensor.dtype));
}

}  // namespace lockstep::fuzz::sources
