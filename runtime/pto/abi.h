// The layer's way in to the types that it shares with users' objects.
#pragma once

#include "runtime/pto/include/lockstep_pto/abi.h"
#include "runtime/tensor/dtype.h"

namespace lockstep::pto {

namespace abi = ::lockstep_pto;

// Both number the types alike.
static_assert(static_cast<int>(DataType::DATA_TYPE_NUM) == kDTypeCount);
constexpr DType to_native(DataType dtype) { return static_cast<DType>(dtype); }
constexpr DataType to_abi(DType dtype) { return static_cast<DataType>(dtype); }

}  // namespace lockstep::pto
