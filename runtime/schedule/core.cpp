#include "runtime/schedule/core.h"

#include <fmt/core.h>

namespace lockstep {

Error error_from_kernel() {
  try {
    throw;
  } catch (const KernelError& error) {
    return {error.code(), error.what()};
  } catch (const std::exception& error) {
    return {ErrorCode::kKernelFailed, error.what()};
  } catch (...) {
    return {ErrorCode::kKernelFailed, "it threw something that is not a std::exception"};
  }
}

Error kernel_overran(std::uint64_t elapsed_ns, std::uint64_t limit_ns) {
  const auto seconds = [](std::uint64_t ns) { return static_cast<double>(ns) / 1e9; };
  return {ErrorCode::kKernelTimeout,
          fmt::format("it ran for {:.3g} s, past the kernel timeout of {:.3g} s; raise the timeout "
                      "or divide the work into blocks",
                      seconds(elapsed_ns), seconds(limit_ns))};
}

}  // namespace lockstep
