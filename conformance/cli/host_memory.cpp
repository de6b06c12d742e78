#include "conformance/cli/host_memory.h"

#include <fmt/core.h>
#include <sys/sysinfo.h>

namespace lockstep::conformance {

Status check_host_memory(const props::Program& program) {
  std::uint64_t needed = 0;
  for (const props::Tensor& tensor : program.tensors) {
    if (tensor.direction == Direction::kTemp) continue;
    // A result is copied once more, to be shown or compared.
    needed += byte_count(tensor) * (is_returned(tensor.direction) ? 3 : 2);
  }
  struct sysinfo host{};
  if (sysinfo(&host) != 0) return {};
  const std::uint64_t present = (std::uint64_t{host.totalram} + host.totalswap) * host.mem_unit;
  if (needed <= present) return {};
  return fail(ErrorCode::kOutOfMemory,
              fmt::format("the tensors need {} MiB of host memory, and this machine has {} MiB",
                          needed >> 20, present >> 20));
}

}  // namespace lockstep::conformance
