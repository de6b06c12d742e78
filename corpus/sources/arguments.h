// Shared by the kernels here, which are plain loops and so need no pto-isa.
#pragma once

#include "tensor.h"

inline const ChipTensor& tensor_at(__gm__ int64_t* args, int slot) {
  return *reinterpret_cast<__gm__ const ChipTensor*>(args[slot]);
}

// The first element of a tensor's view.
template <class T>
T* data_at(__gm__ int64_t* args, int slot) {
  const ChipTensor& tensor = tensor_at(args, slot);
  return reinterpret_cast<__gm__ T*>(tensor.buffer.addr) + tensor.start_offset;
}

// bfloat16 as its bits. Narrowing rounds to nearest, ties to even.
inline float widen(uint16_t bits) { return from_u64<float>(uint64_t{bits} << 16); }
inline uint16_t narrow(float value) {
  const uint64_t bits = to_u64(value);
  return static_cast<uint16_t>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}
