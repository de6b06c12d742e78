#include "runtime/kernel/context.h"

#include <fmt/core.h>

namespace lockstep {

void KernelContext::throw_bad_access(std::size_t arg, Access wanted) const {
  if (arg >= call_.args.size()) {
    throw KernelError(
        ErrorCode::kInvalidProgram,
        fmt::format("it asks for tensor {}, but the task has {}", arg, call_.args.size()));
  }
  throw KernelError(
      ErrorCode::kInvalidProgram,
      fmt::format("it uses tensor {0} as an {1}, but the task added it with add_{2}; use add_{1}",
                  arg, name_of(wanted), name_of(call_.args[arg].access())));
}

void KernelContext::throw_bad_dtype(std::size_t arg, DType wanted) const {
  throw KernelError(ErrorCode::kInvalidProgram,
                    fmt::format("it uses tensor {} as {}, but the tensor is {}", arg,
                                name_of(wanted), to_string(call_.view(arg).layout)));
}

void KernelContext::throw_bad_scalar(std::size_t index) const {
  throw KernelError(
      ErrorCode::kInvalidProgram,
      index >= call_.scalars.size()
          ? fmt::format("it asks for scalar {}, but the task has {}", index, call_.scalars.size())
          : fmt::format("it reads scalar {} as an integer type that cannot hold {}", index,
                        to_string(call_.scalars[index].value())));
}

}  // namespace lockstep
