// One execution of a user's kernel, and the symbols that pto-isa looks up meanwhile.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "arch/arch.h"
#include "runtime/pto/monitor.h"
#include "runtime/pto/notes.h"

namespace lockstep::pto {

struct LoadedKernel {
  std::string name;
  void* entry = nullptr;
  // Null for a kernel that includes none of the headers.
  abi::RunKernel guard = nullptr;
  bool may_wait = false;
  // Set once it has been seen to return only because other blocks were started.
  std::atomic<bool> spins = false;
};

// What the kernels of one program on one chip have in common. It does not change during a run.
struct KernelSetting {
  const Arch* arch;
  Monitor* monitor;
  std::deque<LoadedKernel> kernels;
};

// The pipes of one cluster. Any thread may call.
class Pipes {
 public:
  // Zero-filled when first asked for, and the same memory afterwards.
  [[nodiscard]] void* state(std::uint64_t key, std::size_t bytes);
  void clear();

 private:
  struct alignas(kCacheLine) Line {
    std::array<std::byte, kCacheLine> bytes;
  };

  std::mutex mutex_;
  // Of several for one key, the last is the largest.
  std::multimap<std::uint64_t, std::vector<Line>> states_;
};

// A task's arguments, as its kernels take them. It borrows the note and the device's memory.
class TaskFrame {
 public:
  TaskFrame(const KernelContext& context, const TaskNote& note);
  TaskFrame(const TaskFrame&) = delete;
  TaskFrame& operator=(const TaskFrame&) = delete;
  ~TaskFrame() = default;

  const TaskNote& note;
  // With no block.
  Position position;
  std::uint32_t blocks;
  std::uint32_t lane_mask;

 private:
  friend class Block;

  std::array<abi::Descriptor, abi::kTaskTensors> tensors_;
  std::array<std::uint64_t, abi::kTaskScalars> scalars_;
};

// With its block, if the task has several.
[[nodiscard]] Position position_of(const KernelContext& context, const TaskNote& note);

// One lane of one block. It borrows all that it is given.
class Block {
 public:
  Block(const KernelSetting& setting, const TaskFrame& frame, std::uint32_t index, Lane lane,
        Pipes& pipes);

  // On any thread.
  void run() noexcept;
  // Afterwards, on a core of the same task: passes its conditions on, or throws its failure.
  void hand_over(const KernelContext& context) const;

  // For the hooks. Null outside run().
  [[nodiscard]] static const Block* on_this_thread();
  [[nodiscard]] std::uint32_t sub_block() const { return lane_ == Lane::kAiv1 ? 1 : 0; }
  [[nodiscard]] Pipes& pipes() const { return pipes_; }
  [[nodiscard]] const Arch& arch() const { return *setting_.arch; }

 private:
  [[nodiscard]] const LoadedKernel& kernel() const;

  const KernelSetting& setting_;
  const TaskFrame& frame_;
  std::uint32_t index_;
  Lane lane_;
  Pipes& pipes_;
  bool threw_ = false;
  abi::Conditions conditions_;
  abi::Thrown thrown_;
};

}  // namespace lockstep::pto
