#include "runtime/device/device.h"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>
#include <tuple>

#include "runtime/execute/seeded.h"
#include "runtime/execute/threaded.h"

namespace lockstep {
namespace {

Status check_sizes(const RingSizes& rings) {
  for (std::uint32_t ring = 0; ring < kRings; ++ring) {
    for (const auto& [size, most, what] :
         {std::tuple(rings[ring].slots, kMaxRingSlots, "task slots"),
          std::tuple(rings[ring].heap_bytes, kMaxRingHeapBytes, "bytes of heap"),
          std::tuple(rings[ring].dependencies, kMaxRingDependencies, "dependency records")}) {
      if (size >= 1 && size <= most) continue;
      return fail(ErrorCode::kInvalidArgument,
                  fmt::format("ring {} takes 1 to {} {}, not {}", ring, most, what, size));
    }
  }
  return {};
}

Status check_schedule(const RunOptions& options) {
  const auto refuse = [](const char* why) { return fail(ErrorCode::kInvalidArgument, why); };
  const Schedule& schedule = options.schedule;
  if (!options.seed && (schedule.strategy != Strategy::kTimed || !schedule.faults.empty()))
    return refuse("a strategy or an injected kernel fault needs a seed");
  if (!std::ranges::is_sorted(schedule.deviations))
    return refuse("a schedule's deviations must be in rising order");
  // Each takes about a timeout, and simulated time must not run out.
  if (schedule.faults.size() > 256 ||
      (!schedule.faults.empty() && options.kernel_timeout > std::chrono::hours(24))) {
    return refuse("a run takes up to 256 kernel faults, under a kernel timeout of up to a day");
  }
  return {};
}

}  // namespace

Device::Device(const Arch& arch, const DeviceOptions& options)
    : arch_(arch),
      id_(options.id),
      faults_(options.faults),
      memory_(arch, options.memory_bytes, faults_, options.id),
      machine_(std::make_unique<Machine>(arch, Token{static_cast<std::uint32_t>(Token::kLast) -
                                                     options.dispatches_before_token_wrap})),
      seeded_(std::make_unique<SeededExecutor>(*machine_)) {}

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
  if (options.runtime == Runtime::kStreaming) LOCKSTEP_TRY(check_sizes(options.rings));
  return check_schedule(options);
}

Probes Device::probes() const {
  Probes reached;
  for (std::size_t probe = 0; probe < reached.size(); ++probe)
    reached[probe] = machine_->run().probes[probe].load(std::memory_order_relaxed);
  return reached;
}

std::uint64_t Device::executions() const { return machine_->run().number; }

Result<RunTrace> Device::latest_trace() const { return machine_->latest_trace(); }

void Device::begin(const RunOptions& options) {
  machine_->run().kernel_timeout_ns = options.kernel_timeout.count();
  machine_->run().kernel_wrapper = options.kernel_wrapper ? &options.kernel_wrapper : nullptr;
  const std::uint32_t aicpu_threads =
      options.aicpu_threads == 0 ? arch_.aicpu_threads : options.aicpu_threads;
  machine_->begin(aicpu_threads - 1, options);
}

Status Device::unwind(const RunOptions& options) {
  if (!machine_->cancel_stuck_kernels()) return {};
  if (!options.seed) return execute(options);
  seeded_->run(*options.seed, {}, {});
  return {};
}

Status Device::execute(const RunOptions& options, const Orchestrator& orchestrator) {
  if (options.seed) {
    schedule_log_ = seeded_->run(*options.seed, options.schedule, orchestrator);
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
  threaded_->run(orchestrator);
  return {};
}

}  // namespace lockstep
