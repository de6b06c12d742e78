#include "runtime/device/slot.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/base/checksum.h"
#include "runtime/schedule/outcome.h"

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

}  // namespace

SlotCapacity SlotCapacity::needed_by(const CheckedPacket& packet, const Arch& arch) {
  const Image& image = packet.view().image;
  return {packet.bytes().size() - image.definitions.size(), image.heap_bytes,
          StateArrays::bytes_for(packet.census(), arch), image.definitions.size()};
}

Result<Slot> Slot::seal(Device& device, const SlotCapacity& capacity) {
  Slot slot(device);
  Allocation definitions;
  for (const auto& [region, bytes] :
       {std::pair(&slot.packet_, capacity.packet_bytes),
        std::pair(&slot.heap_, capacity.heap_bytes), std::pair(&slot.state_, capacity.state_bytes),
        std::pair(&definitions, capacity.definition_bytes)}) {
    Result<Allocation> allocation = device.memory().allocate(bytes, MemoryUse::kSlot);
    LOCKSTEP_TRY(allocation);
    *region = std::move(*allocation);
  }
  slot.identity_ = {device.arch().id,      device.id(),         device.next_generation(),
                    slot.packet_.region(), slot.heap_.region(), slot.state_.region(),
                    definitions.region()};
  slot.definitions_ = DefinitionStore(std::move(definitions));
  return slot;
}

Status Slot::admit(const CheckedPacket& packet) {
  const PacketView& view = packet.view();
  LOCKSTEP_TRY(check_identity(view.header->slot, identity_));
  for (const LinkedImage& linked : packet.linkage().images.values()) {
    const auto kernels = packet.linkage().kernels_of(linked);
    const auto missing = std::ranges::find(kernels, nullptr);
    if (missing == kernels.end()) continue;
    const TextRecord name = linked.image.kernels[missing - kernels.begin()];
    return fail(ErrorCode::kInvalidPacket,
                fmt::format("the packet needs kernel {}, which is not registered",
                            in_quotes(linked.image.text_of(name))));
  }
  if (packet.census().clusters > device_->arch().clusters) {
    return fail(
        ErrorCode::kSyncStartTooWide,
        fmt::format("the packet starts blocks on {} clusters at once, and {} has {}",
                    packet.census().clusters, device_->arch().name, device_->arch().clusters));
  }
  const SlotCapacity needed = SlotCapacity::needed_by(packet, device_->arch());
  if (!capacity().holds(needed)) {
    return fail(
        ErrorCode::kOutOfMemory,
        fmt::format("the packet needs {}, {}, {} and {} bytes for itself, its heap, its state and "
                    "its Definitions; the slot has {}, {}, {} and {}",
                    needed.packet_bytes, needed.heap_bytes, needed.state_bytes,
                    needed.definition_bytes, packet_.size(), heap_.size(), state_.size(),
                    definitions_.region().bytes));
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
  loaded_.reset();
  return upload(packet);
}

Status Slot::upload(const CheckedPacket& packet) {
  DeviceMemory& memory = device_->memory();
  const std::span<const std::byte> bytes =
      packet.bytes().first(packet.bytes().size() - packet.view().image.definitions.size());
  LOCKSTEP_TRY(memory.copy_in(identity_.packet.base, bytes));
  Result<std::uint64_t> copied = definitions_.store(memory, packet.linkage().definitions());
  LOCKSTEP_TRY(copied);
  upload_ = {bytes.size(), *copied};

  if (!device_->arch().aicpu_sees_dma) {
    memory.invalidate_aicpu_cache(identity_.packet);
    memory.invalidate_aicpu_cache(identity_.definitions);
  }
  auto own_copy = memory.read_on_aicpu(identity_.packet);
  LOCKSTEP_TRY(own_copy);
  auto stored = memory.read_on_aicpu(identity_.definitions);
  LOCKSTEP_TRY(stored);
  PacketView view = reopen_packet(*own_copy);
  view.image.definitions = {};
  linkage_.kernels.assign(packet.linkage().kernels.values());
  linkage_.calls.assign(packet.linkage().calls.values());
  linkage_.images.clear();
  for (LinkedImage linked : packet.linkage().images.values()) {
    static_cast<DefinitionView&>(linked) =
        linked.header == nullptr
            ? DefinitionView{nullptr, view.image}
            : reopen_definition(stored->data() + definitions_.offset_of(linked.header->id));
    linkage_.images.push_back(linked);
  }
  loaded_ = view;
  return {};
}

Status Slot::check_assumed_elements() {
  const Image& image = loaded_->image;
  for (const ElementRecord& element : image.elements) {
    if (element.kind != ElementRecord::Kind::kAssumed) continue;
    const DType dtype = image.buffers[element.buffer].dtype;
    const std::span<const std::byte> assumed = bytes_of(element.bits).first(element_bytes(dtype));
    const std::byte* actual = device_->memory().find_tensor(loaded_->bindings[element.buffer]) +
                              element.offset * assumed.size();
    if (std::equal(assumed.begin(), assumed.end(), actual)) continue;
    return fail(
        ErrorCode::kInvalidArgument,
        fmt::format(
            "the graph was built for element {} of {} being {}, and it is {}; build it again",
            element.offset, image.buffer_name(element.buffer),
            to_string(decode_element(assumed.data(), dtype)),
            to_string(decode_element(actual, dtype))));
  }
  return {};
}

void Slot::restore(std::optional<std::uint64_t> poison_seed) {
  const Image& image = loaded_->image;
  if (poison_seed) {
    poison(heap_.bytes().first(image.heap_bytes), *poison_seed);
    poison(state_.bytes().first(StateArrays::bytes_for(linkage_.root().census, device_->arch())),
           ~*poison_seed);
  }
  RunState& run = device_->machine().run();
  run.restore(state_.bytes().data(), heap_.bytes().data(), linkage_);
  for (std::uint32_t index = 0; index < image.argument_count; ++index) {
    run.buffers[index] = device_->memory().find_tensor(loaded_->bindings[index]);
  }
  for (const ElementRecord& element : image.elements) {
    if (element.kind != ElementRecord::Kind::kSet) continue;
    const std::size_t bytes = element_bytes(image.buffers[element.buffer].dtype);
    copy_bytes(run.buffers[element.buffer] + element.offset * bytes,
               bytes_of(element.bits).first(bytes));
  }
}

Result<RunReport> Slot::execute(const RunOptions& options, const LabelSource& labels) {
  LOCKSTEP_TRY(device_->check(options));
  if (!loaded_) return fail(ErrorCode::kInvalidState, "the slot holds no packet");
  LOCKSTEP_TRY(device_->memory().read_on_aicpu(identity_.packet));
  LOCKSTEP_TRY(device_->memory().read_on_aicpu(identity_.definitions));
  // A tensor may have been freed or changed since the load.
  LOCKSTEP_TRY(check_bindings(*loaded_, device_->memory(), aliases_));
  LOCKSTEP_TRY(check_assumed_elements());
  restore(options.poison);
  device_->begin(options);
  LOCKSTEP_TRY(device_->execute(options));

  Machine& machine = device_->machine();
  Result<std::uint32_t> completed = judge_run(machine, labels);
  if (machine.cancel_stuck_kernels()) LOCKSTEP_TRY(device_->execute(options));
  LOCKSTEP_TRY(completed);
  return RunReport{*completed, machine.collect_trace()};
}

}  // namespace lockstep
