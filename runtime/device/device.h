#pragma once

#include <memory>

#include "runtime/base/probes.h"
#include "runtime/device/memory.h"
#include "runtime/device/resident_memory.h"
#include "runtime/execute/activity.h"
#include "runtime/execute/options.h"
#include "runtime/kernel/table.h"
#include "runtime/stream/streams.h"

namespace lockstep {

class Machine;
class OrchestratorPort;
class SeededExecutor;
class ThreadedExecutor;

struct DeviceOptions {
  // Devices with different ids have different addresses. A worker given 0 picks an id of its own.
  DeviceId id{};
  std::uint64_t memory_bytes = std::uint64_t{16} << 30;
  // How many dispatches each core takes before its token wraps to zero. It is small so that the
  // wrap is an everyday event and not one in two billion.
  std::uint16_t dispatches_before_token_wrap = 2;
  FaultSource faults;
};

// One simulated chip at full size: its memory, its loaded kernels, its streams and its actors. Use
// it from one thread at a time. Its slots and allocations must not outlive it.
class Device {
 public:
  explicit Device(const Arch& arch, const DeviceOptions& options = {});
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  [[nodiscard]] const Arch& arch() const { return arch_; }
  [[nodiscard]] DeviceId id() const { return id_; }
  [[nodiscard]] DeviceMemory& memory() { return memory_; }
  [[nodiscard]] KernelTable& kernels() { return kernels_; }
  [[nodiscard]] Streams& streams() { return streams_; }
  [[nodiscard]] ResidentMemory& resident() { return resident_; }
  [[nodiscard]] const FaultSource& faults() const { return faults_; }

  // Memory for DeviceTensors. A copy may cover any range of one allocation. Reading bytes that
  // nothing has written, here or by passing them as IN or INOUT, is refused. Each call first waits
  // for all streams, and so is refused under capture.
  [[nodiscard]] Result<DeviceAddress> malloc(std::uint64_t bytes);
  [[nodiscard]] Status free(DeviceAddress address);
  [[nodiscard]] Status copy_to(DeviceAddress destination, std::span<const std::byte> source);
  [[nodiscard]] Status copy_from(std::span<std::byte> destination, DeviceAddress source);

  [[nodiscard]] Status check(const RunOptions& options) const;

  // For the harness: the rare paths that runs have taken so far, and the latest seeded run.
  [[nodiscard]] Probes probes() const;
  [[nodiscard]] const ScheduleLog& schedule_log() const { return schedule_log_; }
  // How many have begun, and what Worker::last_trace() makes its answer from.
  [[nodiscard]] std::uint64_t executions() const;
  [[nodiscard]] Result<RunTrace> latest_trace() const;

 private:
  friend class Slot;
  friend class StreamingRuntime;

  template <class Call>
  auto when_settled(const Call& call) -> decltype(call()) {
    return or_out_of_memory([&]() -> decltype(call()) {
      LOCKSTEP_TRY(streams_.drain());
      return call();
    });
  }
  [[nodiscard]] Generation next_generation() { return Generation{++generations_}; }
  [[nodiscard]] Machine& machine() { return *machine_; }
  // Readies the restored machine.
  void begin(const RunOptions& options);
  // Runs it until it is quiet. After an error nothing has run.
  [[nodiscard]] Status execute(const RunOptions& options,
                               const std::function<void(OrchestratorPort&)>& orchestrator = {});
  // Unwinds the kernels that a run has left at barriers. Their stall can then no longer be seen.
  [[nodiscard]] Status unwind(const RunOptions& options);

  const Arch& arch_;
  DeviceId id_;
  FaultSource faults_;
  DeviceMemory memory_;
  ResidentMemory resident_{memory_};
  KernelTable kernels_;
  bool machine_is_taken_ = false;
  std::uint64_t generations_ = 0;
  ScheduleLog schedule_log_;
  std::unique_ptr<Machine> machine_;
  std::unique_ptr<SeededExecutor> seeded_;
  // Made by the first threaded run, and kept while runs ask for as many threads.
  std::unique_ptr<ThreadedExecutor> threaded_;
  // Last, since its operations may hold slots.
  Streams streams_{faults_};
};

}  // namespace lockstep
