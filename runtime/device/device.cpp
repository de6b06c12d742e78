#include "runtime/device/device.h"

#include <fmt/core.h>

#include <system_error>

#include "runtime/execute/seeded.h"
#include "runtime/execute/threaded.h"

namespace lockstep {

Device::Device(const Arch& arch, const DeviceOptions& options)
    : arch_(arch),
      id_(options.id),
      faults_(options.faults),
      memory_(arch, options.memory_bytes, faults_, options.id),
      machine_(std::make_unique<Machine>(arch, Token{static_cast<std::uint32_t>(Token::kLast) -
                                                     options.dispatches_before_token_wrap})) {}

Device::~Device() = default;

Result<DeviceAddress> Device::malloc(std::uint64_t bytes) {
  return when_settled([&] { return resident_.allocate(bytes); });
}

Status Device::free(DeviceAddress address) {
  return when_settled([&] { return resident_.release(address); });
}

Status Device::copy_to(DeviceAddress destination, std::span<const std::byte> source) {
  return when_settled([&] { return resident_.copy_to(destination, source); });
}

Status Device::copy_from(std::span<std::byte> destination, DeviceAddress source) {
  return when_settled([&] { return resident_.copy_from(destination, source); });
}

Status Device::check(const RunOptions& options) const {
  if (options.aicpu_threads == 1 || options.aicpu_threads > arch_.aicpu_threads) {
    return fail(ErrorCode::kInvalidArgument,
                fmt::format("{} runs on 2 to {} AICPU threads, not {}", arch_.name,
                            arch_.aicpu_threads, options.aicpu_threads));
  }
  if (options.threads > kMaxHostThreads) {
    return fail(
        ErrorCode::kInvalidArgument,
        fmt::format("a run takes up to {} host threads, not {}", kMaxHostThreads, options.threads));
  }
  if (options.kernel_timeout.count() <= 0) {
    return fail(ErrorCode::kInvalidArgument, "the kernel timeout must be positive");
  }
  return {};
}

const Probes& Device::probes() const { return machine_->run().probes; }

void Device::begin(const RunOptions& options) {
  machine_->run().kernel_timeout_ns = options.kernel_timeout.count();
  machine_->run().kernel_wrapper = options.kernel_wrapper ? &options.kernel_wrapper : nullptr;
  const std::uint32_t aicpu_threads =
      options.aicpu_threads == 0 ? arch_.aicpu_threads : options.aicpu_threads;
  machine_->begin(aicpu_threads - 1, options.trace);
}

Status Device::execute(const RunOptions& options) {
  if (options.seed) {
    run_seeded(*machine_, *options.seed);
    return {};
  }
  const std::uint32_t threads = options.threads == 0 ? default_host_threads() : options.threads;
  if (threaded_ == nullptr || threaded_->threads() != threads) {
    threaded_.reset();
    try {
      threaded_ = std::make_unique<ThreadedExecutor>(*machine_, threads);
    } catch (const std::system_error& error) {
      return fail(ErrorCode::kOutOfMemory,
                  fmt::format("cannot start {} host threads: {}", threads, error.what()));
    }
  }
  threaded_->run();
  return {};
}

}  // namespace lockstep
