// The kernels that program files name. docs/program-files.md gives their meaning.
#pragma once

#include "runtime/kernel/table.h"

namespace lockstep {

struct Builtins {
  KernelId fill;
  KernelId copy;
  KernelId add;
  KernelId mul;
  KernelId add_scalar;
  KernelId accumulate;
  KernelId matmul;
  KernelId stamp;
  KernelId reduce_add;
  KernelId copy_async;
  KernelId await;
  KernelId roll;
};

// Fails, adding nothing, if one of the names is taken.
[[nodiscard]] Result<Builtins> register_builtins(KernelTable& table);

}  // namespace lockstep
