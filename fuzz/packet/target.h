#pragma once

#include "fuzz/support/devices.h"
#include "fuzz/support/target.h"

namespace lockstep::fuzz {

// Takes its input as a packet, and claims that:
//  - a refusal is invalid-packet and leaves the slot as it was;
//  - any other packet runs to its end on each chip, or uses up its budget of work, and changes
//    neither its IN tensors nor itself.
// The slot and each tensor have exactly the size asked for, so ASan sees any access outside them.
// Use it from one thread at a time.
class PacketTarget {
 public:
  // How far an input got.
  enum class Fate : std::uint8_t { kRefused, kUnknownKernel, kTooLarge, kOverBudget, kCompleted };

  PacketTarget();

  [[nodiscard]] Complaint examine(Input input);
  [[nodiscard]] Fate last_fate() const { return fate_; }

 private:
  void add_budgeted_kernels(Device& device);
  Complaint launch(const Arch& arch, Packet& packet);
  Complaint check_run(Slot& slot, const RunOptions& options);

  KernelTable builtins_ = builtin_kernels();
  // Refused packets are offered to this slot, which none of them may change.
  Device idle_device_{*architectures().front()};
  Slot idle_slot_;
  std::uint64_t work_left_ = 0;
  Fate fate_ = Fate::kRefused;
};

}  // namespace lockstep::fuzz
