#pragma once

#include "fuzz/support/devices.h"
#include "fuzz/support/snapshot.h"
#include "fuzz/support/target.h"

namespace lockstep::fuzz {

// Takes its input as a packet, and claims that:
//  - a refusal has the right code and leaves the slot as it was;
//  - any other packet runs to its end on each chip, uses up its budget of work, or fails for a
//    reason that only its data could show;
//  - a run changes neither its IN tensors nor its packet;
//  - its names can be shown in messages.
// The slot and each tensor have exactly the size asked for, so ASan sees any access outside them.
// Use it from one thread at a time.
class PacketTarget {
 public:
  // How far an input got, on the last chip.
  enum class Fate : std::uint8_t {
    kRefused,
    kTooLarge,
    kNotAdmitted,
    kOverBudget,
    kFailedByItsData,
    kCompleted
  };

  PacketTarget();

  [[nodiscard]] Complaint examine(Input input);
  [[nodiscard]] Fate last_fate() const { return fate_; }
  // A hash of the rule that the input broke, whatever the numbers in the message. Else 0.
  [[nodiscard]] std::uint64_t last_rule() const { return rule_; }

 private:
  void add_budgeted_kernel(Device& device, const KernelSpec& builtin);
  // `linkage` is with the built-in kernels.
  Complaint launch(const Arch& arch, Packet& packet, const Linkage& linkage);
  Complaint run(const CheckedPacket& packet, Device& device, Slot& slot);

  KernelTable builtins_ = builtin_kernels();
  // Refused packets are offered to this slot, which none of them may change.
  Device idle_device_{*architectures().front()};
  Slot idle_slot_;
  Snapshot idle_contents_;
  Snapshot before_;  // The step in hand.
  std::uint64_t work_left_ = 0;
  std::uint64_t rule_ = 0;
  Fate fate_ = Fate::kRefused;
};

}  // namespace lockstep::fuzz
