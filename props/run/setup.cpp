#include "props/run/setup.h"

#include <fmt/core.h>

#include "runtime/kernel/builtins.h"

namespace lockstep::props {

std::string to_flags(const RunSetup& setup) {
  const RunOptions& options = setup.options;
  std::string flags = fmt::format("--arch {}", setup.arch->name);
  if (options.runtime == Runtime::kStreaming) flags += " --runtime tmr";
  if (options.seed)
    flags += fmt::format(" --seed {}", *options.seed);
  else if (options.threads != 0)
    flags += fmt::format(" --threads {}", options.threads);
  if (options.aicpu_threads != 0)
    flags += fmt::format(" --aicpu-threads {}", options.aicpu_threads);
  return flags;
}

Worker worker_with_builtins(const Arch& arch, const DeviceOptions& options) {
  Worker worker(arch, options);
  invariant(register_builtins(worker.kernels()).has_value(), "a new worker has no kernels");
  return worker;
}

}  // namespace lockstep::props
