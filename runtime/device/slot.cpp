// Sealing, admission and upload. Execution is in slot_execution.cpp.
#include "runtime/device/slot.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/base/checksum.h"

namespace lockstep {

Result<SlotMemory> SlotMemory::allocate(Device& device, const SlotCapacity& capacity) {
  SlotMemory memory;
  for (const auto& [region, bytes] :
       {std::pair(&memory.packet, capacity.packet_bytes),
        std::pair(&memory.heap, capacity.heap_bytes),
        std::pair(&memory.state, capacity.state_bytes),
        std::pair(&memory.definitions, capacity.definition_bytes),
        std::pair(&memory.registry, std::uint64_t{sizeof(Registry)})}) {
    Result<Allocation> allocation = device.memory().allocate(bytes, MemoryUse::kSlot);
    LOCKSTEP_TRY(allocation);
    *region = std::move(*allocation);
  }
  return memory;
}

Result<Slot> Slot::seal(Device& device, SlotMemory& memory) {
  const Seal seal =
      Seal::of({device.arch().id, device.id(), device.next_generation(), memory.packet.region(),
                memory.heap.region(), memory.state.region(), memory.definitions.region()},
               memory.registry.region());
  // Whatever the memory held before is overwritten, never trusted.
  LOCKSTEP_TRY(device.memory().copy_in(
      seal.registry.base,
      bytes_of(Registry{seal, RegistryState::kReady, AttemptState::kIdle, Attempt{0}})));
  if (!device.arch().aicpu_sees_dma) device.memory().invalidate_aicpu_cache(seal.registry);
  return Slot(device, std::move(memory), seal);
}

Result<Slot> Slot::seal(Device& device, const SlotCapacity& capacity) {
  Result<SlotMemory> memory = SlotMemory::allocate(device, capacity);
  LOCKSTEP_TRY(memory);
  return seal(device, *memory);
}

Status Slot::check_registry() const {
  LOCKSTEP_TRY(device_->memory().read_on_aicpu(seal_.registry));
  return registry().check(seal_);
}

Status Slot::check_idle() const {
  LOCKSTEP_TRY(check_registry());
  if (registry().attempt_state == AttemptState::kIdle && machine_claim_ == nullptr) return {};
  return fail(ErrorCode::kInvalidState,
              fmt::format("the slot is busy: attempt {} has not been retired",
                          std::to_underlying(registry().attempt)));
}

Status Slot::admit(const CheckedPacket& packet) {
  const PacketView& view = packet.view();
  LOCKSTEP_TRY(check_idle());
  LOCKSTEP_TRY(check_claim(view.header->slot, registry().seal.slot));
  LOCKSTEP_TRY(packet.check_kernels_are_registered());
  LOCKSTEP_TRY(packet.check_fits(device_->arch()));
  LOCKSTEP_TRY(capacity().check_holds(SlotCapacity::needed_by(packet, device_->arch())));
  return check_bindings(view.image, view.bindings, device_->memory(), aliases_);
}

Status Slot::load(const Packet& packet) {
  return or_out_of_memory([&]() -> Status {
    Result<CheckedPacket> checked = CheckedPacket::check(packet, device_->kernels());
    LOCKSTEP_TRY(checked);
    return load(*checked);
  });
}

Status Slot::load(const CheckedPacket& packet) {
  LOCKSTEP_TRY(admit(packet));
  loaded_.reset();
  return upload(packet);
}

Status Slot::upload(const CheckedPacket& packet) {
  DeviceMemory& memory = device_->memory();
  const std::span<const std::byte> bytes =
      packet.bytes().first(packet.bytes().size() - packet.view().image.definitions.size());
  LOCKSTEP_TRY(memory.copy_in(identity().packet.base, bytes));
  Result<std::uint64_t> copied =
      definitions_.store(memory, memory_.definitions, packet.linkage().definitions());
  LOCKSTEP_TRY(copied);
  upload_ = {bytes.size(), *copied};

  if (!device_->arch().aicpu_sees_dma) {
    memory.invalidate_aicpu_cache(identity().packet);
    memory.invalidate_aicpu_cache(identity().definitions);
  }
  auto own_copy = memory.read_on_aicpu(identity().packet);
  LOCKSTEP_TRY(own_copy);
  auto stored = memory.read_on_aicpu(identity().definitions);
  LOCKSTEP_TRY(stored);
  PacketView view = reopen_packet(*own_copy);
  view.image.definitions = {};
  if (linkage_ == nullptr) linkage_ = std::make_unique<Linkage>();
  linkage_->kernels.assign(packet.linkage().kernels.values());
  linkage_->calls.assign(packet.linkage().calls.values());
  linkage_->images.clear();
  for (LinkedImage linked : packet.linkage().images.values()) {
    static_cast<DefinitionView&>(linked) =
        linked.header == nullptr
            ? DefinitionView{nullptr, view.image}
            : reopen_definition(stored->data() + definitions_.offset_of(linked.header->id));
    linkage_->images.push_back(linked);
  }
  loaded_ = view;
  return {};
}

}  // namespace lockstep
