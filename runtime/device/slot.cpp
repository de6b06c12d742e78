#include "runtime/device/slot.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/base/checksum.h"
#include "runtime/packet/task_label.h"
#include "runtime/schedule/machine.h"

namespace lockstep {
namespace {

Status check_identity(const SlotIdentity& claimed, const SlotIdentity& sealed) {
  if (claimed == sealed) return {};
  const auto refuse = [](const char* why) { return fail(ErrorCode::kInvalidPacket, why); };
  if (claimed.generation == Generation{}) return refuse("the packet is not bound to a slot");
  if (claimed.arch != sealed.arch) return refuse("the packet is bound to another architecture");
  if (claimed.device != sealed.device) return refuse("the packet is bound to another device");
  if (claimed.generation != sealed.generation) {
    return refuse("the packet is bound to another generation of slot");
  }
  return refuse("the packet's regions are not the sealed ones");
}

void fill_elements(std::span<std::byte> bytes, std::uint64_t bits, DType dtype) {
  if (bytes.empty()) return;
  copy_bytes(bytes.data(), bytes_of(bits).first(element_bytes(dtype)));
  for (std::size_t done = element_bytes(dtype); done < bytes.size(); done *= 2) {
    copy_bytes(bytes.data() + done, bytes.first(std::min(done, bytes.size() - done)));
  }
}

}  // namespace

SlotCapacity SlotCapacity::needed_by(const CheckedPacket& packet, const Arch& arch) {
  return {packet.bytes().size(), packet.view().image.heap_bytes,
          StateLayout(packet.census(), arch).bytes};
}

Result<Slot> Slot::seal(Device& device, const SlotCapacity& capacity) {
  Slot slot(device);
  for (const auto& [region, bytes] : {std::pair(&slot.packet_, capacity.packet_bytes),
                                      std::pair(&slot.heap_, capacity.heap_bytes),
                                      std::pair(&slot.state_, capacity.state_bytes)}) {
    Result<Allocation> allocation = device.memory().allocate(bytes, MemoryUse::kSlot);
    LOCKSTEP_TRY(allocation);
    *region = std::move(*allocation);
  }
  slot.identity_ = {device.arch().id,      device.id(),         device.next_generation(),
                    slot.packet_.region(), slot.heap_.region(), slot.state_.region()};
  return slot;
}

Status Slot::admit(const CheckedPacket& packet) {
  const PacketView& view = packet.view();
  LOCKSTEP_TRY(check_identity(view.header->slot, identity_));
  const LinkedKernels kernels = packet.kernels();
  if (const auto missing = std::ranges::find(kernels, nullptr); missing != kernels.end()) {
    const TextRecord name = view.image.kernels[missing - kernels.begin()];
    return fail(ErrorCode::kInvalidPacket,
                fmt::format("the packet needs kernel {}, which is not registered",
                            in_quotes(view.image.text_of(name))));
  }
  const SlotCapacity needed = SlotCapacity::needed_by(packet, device_->arch());
  if (!capacity().holds(needed)) {
    return fail(ErrorCode::kOutOfMemory,
                fmt::format("the packet needs {}, {} and {} bytes for itself, its heap and its "
                            "state; the slot has {}, {} and {}",
                            needed.packet_bytes, needed.heap_bytes, needed.state_bytes,
                            packet_.size(), heap_.size(), state_.size()));
  }
  return check_bindings(view, device_->memory(), aliases_);
}

Status Slot::load(const Packet& packet) {
  Result<CheckedPacket> checked = CheckedPacket::check(packet, device_->kernels());
  LOCKSTEP_TRY(checked);
  return load(*checked);
}

Status Slot::load(const CheckedPacket& packet) {
  LOCKSTEP_TRY(admit(packet));
  LOCKSTEP_TRY(device_->memory().copy_in(identity_.packet.base, packet.bytes()));
  if (!device_->arch().aicpu_sees_dma) device_->memory().invalidate_aicpu_cache(identity_.packet);
  loaded_bytes_ = packet.bytes().size();
  census_ = packet.census();
  kernels_.assign(packet.kernels().begin(), packet.kernels().end());
  return {};
}

void Slot::restore(const PacketView& packet, std::optional<std::uint64_t> poison_seed) {
  const Image& image = packet.image;
  if (poison_seed) {
    poison(heap_.bytes().first(image.heap_bytes), *poison_seed);
    poison(state_.bytes().first(StateLayout(census_, device_->arch()).bytes), ~*poison_seed);
  }
  RunState& run = device_->machine().run();
  run.restore(state_.bytes().data(), census_, device_->arch());
  run.image = image;
  run.kernels = kernels_;
  for (std::uint32_t index = 0; index < image.argument_count; ++index) {
    run.buffers[index] = device_->memory().find_tensor(packet.bindings[index]);
  }
  for (std::uint32_t index = image.argument_count; index < image.buffers.size(); ++index) {
    const BufferRecord& buffer = image.buffers[index];
    const std::span<std::byte> bytes = heap_.bytes().subspan(buffer.heap_offset, buffer.bytes());
    run.buffers[index] = bytes.data();
    if (buffer.filled != 0) fill_elements(bytes, buffer.fill_bits, buffer.dtype);
  }
}

Result<RunReport> Slot::execute(const RunOptions& options, const TaskDescriber& describe) {
  LOCKSTEP_TRY(device_->check(options));
  if (loaded_bytes_ == 0) return fail(ErrorCode::kInvalidState, "the slot holds no packet");
  auto bytes = device_->memory().read_on_aicpu({identity_.packet.base, loaded_bytes_});
  LOCKSTEP_TRY(bytes);
  const PacketView packet = reopen_packet(*bytes);
  // A tensor may have been freed since the load.
  LOCKSTEP_TRY(check_bindings(packet, device_->memory(), aliases_));
  restore(packet, options.poison);
  LOCKSTEP_TRY(device_->execute(options));

  const Machine& machine = device_->machine();
  Result<std::uint32_t> completed = machine.outcome([&](std::uint32_t task) {
    return describe ? describe(task) : describe_task(packet.image, task, {});
  });
  LOCKSTEP_TRY(completed);
  return RunReport{*completed, machine.collect_trace()};
}

}  // namespace lockstep
