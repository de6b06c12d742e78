// Tensor descriptors and raw values, as both orchestrations and kernels use them.
#pragma once

// Existing sources use these names without `std::`.
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <type_traits>

#include "abi.h"

// 0 for an unknown type.
constexpr uint64_t get_element_size(DataType dtype) {
  constexpr uint8_t kSizes[] = {4, 2, 4, 2, 1, 1, 2, 8, 8, 2, 4, 1, 1, 1, 1};
  return dtype < DataType::DATA_TYPE_NUM ? kSizes[static_cast<int>(dtype)] : 0;
}

inline const char* get_dtype_name(DataType dtype) {
  constexpr const char* kNames[] = {"FLOAT32", "FLOAT16",  "INT32",     "INT16",   "INT8",
                                    "UINT8",   "BFLOAT16", "INT64",     "UINT64",  "UINT16",
                                    "UINT32",  "BOOL",     "FP8E4M3FN", "FP8E8M0", "FP4E2M1"};
  return dtype < DataType::DATA_TYPE_NUM ? kNames[static_cast<int>(dtype)] : "UNKNOWN";
}

// The value's bits in the low bytes: nothing is converted or sign-extended.
template <class T>
inline uint64_t to_u64(T value) {
  static_assert(sizeof(T) <= sizeof(uint64_t), "the value does not fit a 64-bit slot");
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof(T));
  return bits;
}

template <class T>
inline T from_u64(uint64_t bits) {
  static_assert(sizeof(T) <= sizeof(uint64_t), "the value does not fit a 64-bit slot");
  std::remove_cv_t<T> value;
  memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

// A view of a buffer. It may be copied and edited freely: a task's tensor is whatever memory the
// fields describe when the task is submitted.
struct ChipTensor : lockstep_pto::Descriptor {
  ChipTensor() : Descriptor{} { owner_task_id = PTO2TaskId::invalid(); }

  uint64_t numel() const {
    uint64_t count = ndims == 0 ? 0 : 1;
    for (uint32_t dim = 0; dim < usable_rank(); ++dim) count *= shapes[dim];
    return count;
  }
  uint64_t nbytes() const { return numel() * get_element_size(dtype); }

  // The buffer's base, whatever `start_offset` is.
  template <class T>
  T* data_as() const {
    return reinterpret_cast<T*>(static_cast<uintptr_t>(buffer.addr));
  }

  ChipTensor view(const uint32_t* shape, const uint32_t* offsets, bool manual = false) const {
    ChipTensor box = *this;
    bool empty = false;
    for (uint32_t dim = 0; dim < usable_rank(); ++dim) empty = empty || shape[dim] == 0;
    for (uint32_t dim = 0; dim < usable_rank(); ++dim) {
      box.shapes[dim] = shape[dim];
      if (empty) continue;
      box.check_bounds(dim, shapes[dim], offsets[dim], uint64_t{offsets[dim]} + shape[dim]);
      box.start_offset += uint64_t{offsets[dim]} * strides[dim];
    }
    return box.finish_view(manual);
  }

  ChipTensor slice(uint32_t dim, uint32_t start, uint32_t end, uint32_t step = 1,
                   bool manual = false) const {
    ChipTensor part = *this;
    if (dim >= usable_rank()) return part.note_fault(Fault::kDimension, dim);
    if (step == 0) return part.note_fault(Fault::kStep, dim);
    part.check_bounds(dim, shapes[dim], start, end);
    part.shapes[dim] = start < end ? (end - start - 1) / step + 1 : 0;
    part.start_offset += uint64_t{start} * strides[dim];
    if (part.shapes[dim] > 1) part.strides[dim] *= step;
    return part.finish_view(manual);
  }

  ChipTensor permute(const uint32_t* order, bool manual = false) const {
    ChipTensor turned = *this;
    uint32_t seen = 0;
    for (uint32_t dim = 0; dim < usable_rank(); ++dim) {
      if (order[dim] >= usable_rank() || (seen >> order[dim] & 1) != 0) {
        return turned.note_fault(Fault::kOrder, dim);
      }
      seen |= 1U << order[dim];
      turned.shapes[dim] = shapes[order[dim]];
      turned.strides[dim] = strides[order[dim]];
    }
    return turned.finish_view(manual);
  }

  ChipTensor transpose(uint32_t first, uint32_t second, bool manual = false) const {
    const uint32_t higher = first < second ? second : first;
    if (higher >= usable_rank()) return ChipTensor(*this).note_fault(Fault::kDimension, higher);
    uint32_t order[MAX_TENSOR_DIMS] = {0, 1, 2, 3, 4};
    order[first] = second;
    order[second] = first;
    return permute(order, manual);
  }

  ChipTensor reshape(const uint32_t* shape, uint32_t rank, bool manual = false) const {
    ChipTensor other = *this;
    other.lay_out_densely(shape, rank);
    if (!has_consecutive_elements()) other.note_fault(Fault::kStrided, 0);
    if (other.numel() != numel()) other.note_fault(Fault::kCount, 0);
    return other.finish_view(manual);
  }

  // Row-major, in this shape.
  void lay_out_densely(const uint32_t* shape, uint32_t rank) {
    ndims = rank;
    is_contiguous = true;
    uint32_t stride = 1;
    for (uint32_t dim = MAX_TENSOR_DIMS; dim-- > 0;) {
      shapes[dim] = dim < rank ? shape[dim] : 0;
      strides[dim] = dim < rank ? stride : 0;
      if (shapes[dim] != 0) stride *= shapes[dim];
    }
  }

 private:
  using Fault = lockstep_pto::ViewFault::Kind;

  uint32_t usable_rank() const { return ndims < MAX_TENSOR_DIMS ? ndims : MAX_TENSOR_DIMS; }

  bool has_consecutive_elements() const {
    uint64_t stride = 1;
    for (uint32_t dim = usable_rank(); dim-- > 0;) {
      if (shapes[dim] > 1 && strides[dim] != stride) return numel() == 0;
      stride *= shapes[dim];
    }
    return true;
  }

  ChipTensor& note_fault(Fault kind, uint32_t dim, uint32_t size = 0, uint64_t start = 0,
                         uint64_t end = 0) {
    if (view_fault.kind == Fault::kNone) view_fault = {kind, dim, size, start, end};
    return *this;
  }
  void check_bounds(uint32_t dim, uint32_t size, uint64_t start, uint64_t end) {
    if (start > end || end > size) note_fault(Fault::kBounds, dim, size, start, end);
  }
  ChipTensor& finish_view(bool manual) {
    manual_dep = manual;
    is_contiguous = has_consecutive_elements();
    return *this;
  }
};
static_assert(sizeof(ChipTensor) == sizeof(lockstep_pto::Descriptor) &&
              std::is_trivially_copyable_v<ChipTensor>);

// Describes memory that belongs to a run argument or a temporary once more, as a dense tensor.
inline ChipTensor make_tensor_external(void* base, const uint32_t* shape, uint32_t rank,
                                       DataType dtype = DataType::FLOAT32, bool manual_dep = false,
                                       int32_t version = 0,
                                       AddressSpace space = AddressSpace::HOST) {
  ChipTensor tensor;
  tensor.lay_out_densely(shape, rank);
  tensor.dtype = dtype;
  tensor.buffer = {reinterpret_cast<uintptr_t>(base), tensor.nbytes()};
  tensor.manual_dep = manual_dep;
  tensor.version = version;
  tensor.address_space = space;
  return tensor;
}

// A request for a new dense tensor. Each use of it gives another buffer.
struct TensorCreateInfo : lockstep_pto::Request {
  TensorCreateInfo() : Request{} {}
  TensorCreateInfo(const uint32_t* shape, uint32_t rank, DataType type = DataType::FLOAT32,
                   bool manual = false)
      : Request{0, false, manual, type, rank, {}} {
    for (uint32_t dim = 0; dim < rank && dim < MAX_TENSOR_DIMS; ++dim) shapes[dim] = shape[dim];
  }

  template <class T = uint64_t>
  void set_initial_value(T value) {
    has_initial_value = true;
    initial_value = to_u64(value);
  }

  uint64_t buffer_size_bytes() const {
    return make_tensor_external(nullptr, shapes, ndims, dtype).nbytes();
  }
};

inline void init_tensor_from_create_info(ChipTensor& tensor, const TensorCreateInfo& request,
                                         void* base, uint64_t bytes) {
  tensor =
      make_tensor_external(base, request.shapes, request.ndims, request.dtype, request.manual_dep);
  tensor.buffer.size = bytes;
}
