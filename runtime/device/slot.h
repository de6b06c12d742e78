#pragma once

#include <memory>
#include <optional>

#include "runtime/device/bindings.h"
#include "runtime/device/capacity.h"
#include "runtime/device/definition_store.h"
#include "runtime/device/device.h"
#include "runtime/device/registry.h"
#include "runtime/packet/task_label.h"

namespace lockstep {

// A slot's regions before they are sealed.
struct SlotMemory {
  Allocation packet;
  Allocation heap;
  Allocation state;
  Allocation definitions;
  Allocation registry;

  // Fails with kOutOfMemory, leaving nothing allocated.
  [[nodiscard]] static Result<SlotMemory> allocate(Device& device, const SlotCapacity& capacity);
  [[nodiscard]] SlotCapacity capacity() const {
    return {packet.size(), heap.size(), state.size(), definitions.size()};
  }
};

// How an attempt ended, in the opinion of whoever retires it.
enum class Retirement : std::uint8_t {
  kCompleted,
  // It failed, or is given up before it ran. The slot can be used again.
  kControlledFailure,
  // Poisons the slot for good.
  kFatalFailure,
};

// Device memory for running one packet at a time: room for the packet, its temporaries, the
// scheduler's state and the Definitions, which stay from packet to packet. The regions are fixed
// when the slot is sealed. The addresses in a packet are only claims; the seal is the authority.
//
// Every step checks the registry first, and a step that is refused writes nothing.
class Slot {
 public:
  // Writes the seal. A failure leaves `memory` with the caller.
  [[nodiscard]] static Result<Slot> seal(Device& device, SlotMemory& memory);
  // Allocates too. A failure leaves nothing allocated.
  [[nodiscard]] static Result<Slot> seal(Device& device, const SlotCapacity& capacity);

  // What a packet must be bound to. No other slot of the device ever has the same.
  [[nodiscard]] const SlotIdentity& identity() const { return seal_.slot; }
  [[nodiscard]] Region registry_region() const { return seal_.registry; }
  [[nodiscard]] SlotCapacity capacity() const { return memory_.capacity(); }

  // Admits an untrusted packet and copies it in. After a refusal the packet loaded before stays
  // loaded; after a failed copy none is, and the load can be tried again. kOutOfMemory means a
  // sound packet that is too large for this slot.
  [[nodiscard]] Status load(const Packet& packet);
  // The same, for a packet that was checked against this device's kernels and since only bound.
  [[nodiscard]] Status load(const CheckedPacket& packet);

  // Admits the loaded packet again and readies the slot to run it. The device then takes no other
  // restore until this attempt has run or is retired.
  [[nodiscard]] Result<Attempt> restore(std::optional<std::uint64_t> poison_seed = std::nullopt);
  // Runs that attempt, once. The runtime and the built-in kernels touch only the sealed regions and
  // the bound tensors. `labels` may name tasks better than the packet can.
  [[nodiscard]] Result<RunReport> run(Attempt attempt, const RunOptions& options,
                                      const LabelSource& labels = {});
  // Refuses a stale or repeated attempt, and kCompleted for one that did not succeed.
  [[nodiscard]] Status retire(Attempt attempt, Retirement outcome);

  // All three, any number of times. A failure leaves the slot and the device usable.
  [[nodiscard]] Result<RunReport> execute(const RunOptions& options,
                                          const LabelSource& labels = {});

  // Whether the registry is intact and not poisoned.
  [[nodiscard]] Status check_registry() const;
  // For good. An attempt in progress can then never run or retire, so it gives up the device.
  void poison() {
    registry().state = RegistryState::kPoisoned;
    machine_claim_.reset();
  }

  // What the latest load copied.
  struct Upload {
    std::uint64_t image_bytes = 0;
    std::uint64_t definition_bytes = 0;
  };
  [[nodiscard]] const Upload& last_upload() const { return upload_; }

 private:
  struct ReleaseMachine {
    void operator()(Device* device) const { device->machine_is_taken_ = false; }
  };

  Slot(Device& device, SlotMemory memory, const Seal& seal)
      : device_(&device), memory_(std::move(memory)), seal_(seal) {}

  [[nodiscard]] Registry& registry() const {
    return *records_at<Registry>(memory_.registry.bytes().data());
  }

  [[nodiscard]] Status check_idle() const;
  [[nodiscard]] Status check_current(Attempt attempt) const;
  [[nodiscard]] Status admit(const CheckedPacket& packet);
  [[nodiscard]] Status upload(const CheckedPacket& packet);

  Device* device_;
  SlotMemory memory_;
  Seal seal_;
  DefinitionStore definitions_;
  // Both are empty until a packet is loaded, and point at the device's copy.
  std::optional<PacketView> loaded_;
  // On the heap, since a restored machine points at it and the slot may move.
  std::unique_ptr<Linkage> linkage_;
  Upload upload_;
  AliasFinder aliases_;
  // Held from a restore until its attempt has run or is retired.
  std::unique_ptr<Device, ReleaseMachine> machine_claim_;
};

}  // namespace lockstep
