// For kernels: which block and lane they are running.
#pragma once

#include "lockstep_pto/kernel_side.h"

constexpr int32_t SPMD_LOCAL_CONTEXT_INDEX = lockstep_pto::kLocalContextSlot;
constexpr int32_t SPMD_GLOBAL_CONTEXT_INDEX = lockstep_pto::kGlobalContextSlot;

namespace lockstep_pto {

inline const BlockContext& context_of(const int64_t* args) {
  return *reinterpret_cast<const BlockContext*>(args[kLocalContextSlot]);
}

}  // namespace lockstep_pto

inline int32_t get_block_idx(int64_t* args) { return lockstep_pto::context_of(args).block_index; }
inline int32_t get_block_num(int64_t* args) { return lockstep_pto::context_of(args).block_count; }
inline int32_t get_sub_block_id(int64_t* args) {
  return lockstep_pto::context_of(args).sub_block_id;
}
