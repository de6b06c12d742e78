#include "runtime/kernel/context.h"

#include <fmt/core.h>

namespace lockstep {

void KernelContext::barrier() const {
  if (call_.blocks > 1 && !call_.sync_start) {
    throw KernelError(ErrorCode::kInvalidProgram,
                      "its blocks meet at a barrier, but may not all have cores; add sync_start");
  }
  if (call_.blocks > 1)
    services_.wait_at(Barrier::kTask);
  else
    cluster_barrier();
}

void KernelContext::cluster_barrier() const {
  if (!std::has_single_bit(call_.lane_mask)) services_.wait_at(Barrier::kCluster);
}

void KernelContext::complete_when_at_least(std::size_t arg, std::size_t position,
                                           std::uint32_t expected) const {
  // A task may wait for a counter that it adds to itself.
  const bool adds = arg < call_.args.size() && call_.args[arg].access() == Access::kReduce;
  std::byte* first = address(arg, adds ? Access::kReduce : Access::kRead);
  const LayoutRecord& view = call_.view(arg);
  if (view.layout.dtype != DType::kU32 && view.layout.dtype != DType::kI32) {
    throw_bad_dtype(arg, DType::kU32);
  }
  if (position >= view.elements) {
    throw KernelError(ErrorCode::kViewOutOfBounds,
                      fmt::format("it waits for element {} of tensor {}, which has {}", position,
                                  arg, view.elements));
  }
  services_.defer_until_counter(&View(records_at<std::uint32_t>(first), view)[position], expected);
}

void KernelContext::copy_async(std::size_t to, std::size_t from) const {
  copy_async(to, from, 0, to < call_.args.size() ? call_.view(to).elements : 0);
}

void KernelContext::copy_async(std::size_t to, std::size_t from, std::uint64_t begin,
                               std::uint64_t end) const {
  std::byte* destination = address(to, Access::kWrite);
  const std::byte* source = address(from, Access::kRead);
  const Layout& to_layout = call_.view(to).layout;
  const Layout& from_layout = call_.view(from).layout;
  if (to_layout.dtype != from_layout.dtype || to_layout.shape() != from_layout.shape()) {
    throw KernelError(
        ErrorCode::kInvalidProgram,
        fmt::format("it copies {} to {}", to_string(from_layout), to_string(to_layout)));
  }
  if (begin > end || end > call_.view(to).elements) {
    throw KernelError(ErrorCode::kViewOutOfBounds, fmt::format("it copies elements {}:{} of {}",
                                                               begin, end, to_string(to_layout)));
  }
  if (begin != end)
    services_.defer_until_copied({destination, &to_layout, source, &from_layout, begin, end});
}

void KernelContext::throw_bad_access(std::size_t arg, Access wanted) const {
  if (arg >= call_.args.size()) {
    throw KernelError(
        ErrorCode::kInvalidProgram,
        fmt::format("it asks for tensor {}, but the task has {}", arg, call_.args.size()));
  }
  throw KernelError(
      ErrorCode::kInvalidProgram,
      fmt::format("it uses tensor {0} as its {1}, but the task added it with add_{2}; use add_{1}",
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
