#pragma once

#include <functional>
#include <optional>
#include <string>

#include "runtime/device/bindings.h"
#include "runtime/device/definition_store.h"
#include "runtime/device/device.h"
#include "runtime/packet/task_label.h"
#include "runtime/packet/validate.h"

namespace lockstep {

struct SlotCapacity {
  std::uint64_t packet_bytes = 0;
  std::uint64_t heap_bytes = 0;
  std::uint64_t state_bytes = 0;
  std::uint64_t definition_bytes = 0;

  // Exactly what a packet takes on this chip.
  [[nodiscard]] static SlotCapacity needed_by(const CheckedPacket& packet, const Arch& arch);

  // Each region must fit by itself; slack in one is never lent to another.
  [[nodiscard]] bool holds(const SlotCapacity& needed) const {
    return needed.packet_bytes <= packet_bytes && needed.heap_bytes <= heap_bytes &&
           needed.state_bytes <= state_bytes && needed.definition_bytes <= definition_bytes;
  }
};

// Device memory for running one packet at a time: room for the packet, its temporaries, the
// scheduler's state and the Definitions, which stay from packet to packet. The regions are fixed
// when the slot is sealed. The addresses in a packet are only claims; the seal is the authority.
class Slot {
 public:
  // Fails with kOutOfMemory, leaving nothing allocated.
  [[nodiscard]] static Result<Slot> seal(Device& device, const SlotCapacity& capacity);

  // What a packet must be bound to. No other slot of the device ever has the same.
  [[nodiscard]] const SlotIdentity& identity() const { return identity_; }
  [[nodiscard]] SlotCapacity capacity() const {
    return {packet_.size(), heap_.size(), state_.size(), definitions_.region().bytes};
  }

  // Admits an untrusted packet and copies it in. A refusal writes nothing, and the packet loaded
  // before stays loaded. kOutOfMemory means a sound packet that is too large for this slot.
  [[nodiscard]] Status load(const Packet& packet);

  // The same, for a packet that was checked against this device's kernels and since only bound.
  [[nodiscard]] Status load(const CheckedPacket& packet);

  // Restores the slot and runs the loaded packet, any number of times. The runtime and the built-in
  // kernels touch only the sealed regions and the bound tensors. A failure leaves the slot and the
  // device usable. `labels` may name tasks better than the packet can.
  [[nodiscard]] Result<RunReport> execute(const RunOptions& options,
                                          const LabelSource& labels = {});

  // What the latest load copied.
  struct Upload {
    std::uint64_t image_bytes = 0;
    std::uint64_t definition_bytes = 0;
  };
  [[nodiscard]] const Upload& last_upload() const { return upload_; }

 private:
  explicit Slot(Device& device) : device_(&device) {}

  [[nodiscard]] Status admit(const CheckedPacket& packet);
  [[nodiscard]] Status upload(const CheckedPacket& packet);
  [[nodiscard]] Status check_assumed_elements();
  void restore(std::optional<std::uint64_t> poison_seed);

  Device* device_;
  SlotIdentity identity_{};
  Allocation packet_;
  Allocation heap_;
  Allocation state_;
  DefinitionStore definitions_;
  // Empty until a packet is loaded. Both point at the device's copy.
  std::optional<PacketView> loaded_;
  Linkage linkage_;
  Upload upload_;
  AliasFinder aliases_;
};

}  // namespace lockstep
