#pragma once

#include <memory>

#include "runtime/device/memory.h"
#include "runtime/execute/options.h"
#include "runtime/kernel/table.h"

namespace lockstep {

class Machine;
class ThreadedExecutor;

struct DeviceOptions {
  DeviceId id{};
  std::uint64_t memory_bytes = std::uint64_t{16} << 30;
  // How many dispatches each core takes before its token wraps to zero. It is small so that the
  // wrap is an everyday event and not one in two billion.
  std::uint16_t dispatches_before_token_wrap = 2;
};

// One simulated chip at full size: its memory, its loaded kernels and its actors. Use it from one
// thread at a time. Its slots and allocations must not outlive it.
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

  [[nodiscard]] Status check(const RunOptions& options) const;

 private:
  friend class Slot;

  [[nodiscard]] Generation next_generation() { return Generation{++generations_}; }
  [[nodiscard]] Machine& machine() { return *machine_; }
  // Readies the restored machine.
  void begin(const RunOptions& options);
  // Runs it until it is quiet.
  [[nodiscard]] Status execute(const RunOptions& options);

  const Arch& arch_;
  DeviceId id_;
  DeviceMemory memory_;
  KernelTable kernels_;
  std::uint64_t generations_ = 0;
  std::unique_ptr<Machine> machine_;
  // Made by the first threaded run, and kept while runs ask for as many threads.
  std::unique_ptr<ThreadedExecutor> threaded_;
};

}  // namespace lockstep
