#include "fuzz/packet/target.h"

#include <fmt/core.h>

#include <algorithm>

namespace lockstep::fuzz {
namespace {

// A sound packet may ask for a terabyte and 2^24 blocks a task. These keep each run short.
constexpr std::uint64_t kDeviceBytes = 64 << 10;
constexpr std::uint64_t kWorkPerBlock = 64;
constexpr std::uint64_t kWorkPerRun = 256 * kWorkPerBlock;
constexpr const char* kOverBudget = "the fuzzer's budget of work is used up";

constexpr SlotCapacity kIdleCapacity{.packet_bytes = 512, .heap_bytes = 64, .state_bytes = 512};

// Roughly the elements that one block visits.
std::uint64_t work_of(const KernelSpec& kernel, const KernelCall& call) {
  std::uint64_t elements = call.view(call.args.size() - 1).elements;
  if (kernel.name == "matmul") elements *= std::max(call.view(0).layout.sizes[1], 1U);
  return kWorkPerBlock + elements / call.blocks;
}

Complaint check_refused(Device& device, Slot& slot, const Packet& packet) {
  const props::Bytes before = contents_of(device, slot);
  const Status loaded = slot.load(packet);
  if (loaded || loaded.error().code != ErrorCode::kInvalidPacket) {
    return "loading a packet that must be refused as invalid gave " + outcome_text(loaded);
  }
  if (!same_bytes(contents_of(device, slot), before)) return "a refusal wrote to the slot";
  return std::nullopt;
}

// The device memory of one launch, each piece in an allocation of its own.
struct Resources {
  Slot slot;
  std::vector<Allocation> tensors;
  std::vector<Region> regions;
};

Result<Resources> provide_for(const CheckedPacket& packet, Device& device) {
  Result<Slot> slot = Slot::seal(device, SlotCapacity::needed_by(packet, device.arch()));
  LOCKSTEP_TRY(slot);
  Resources resources{std::move(*slot), {}, {}};
  const Image& image = packet.view().image;
  for (const BufferRecord& buffer : image.buffers.first(image.argument_count)) {
    Result<Allocation> tensor = device.memory().allocate(buffer.bytes(), MemoryUse::kTensor);
    LOCKSTEP_TRY(tensor);
    poison(tensor->bytes(), resources.tensors.size());
    resources.regions.push_back(tensor->region());
    resources.tensors.push_back(std::move(*tensor));
  }
  return resources;
}

props::Bytes inputs_of(const Image& image, const Resources& resources) {
  props::Bytes inputs;
  for (std::uint32_t index = 0; index < image.argument_count; ++index) {
    if (image.buffers[index].direction != Direction::kIn) continue;
    const std::span<const std::byte> bytes = resources.tensors[index].bytes();
    inputs.resize(inputs.size() + bytes.size());
    copy_bytes(std::span(inputs).last(bytes.size()).data(), bytes);
  }
  return inputs;
}

}  // namespace

PacketTarget::PacketTarget() : idle_slot_(certain(Slot::seal(idle_device_, kIdleCapacity))) {
  add_budgeted_kernels(idle_device_);
}

void PacketTarget::add_budgeted_kernels(Device& device) {
  for (std::uint32_t id = 0; id < builtins_.size(); ++id) {
    const KernelSpec* builtin = &builtins_.at(id);
    const auto budgeted = [this, builtin](const KernelContext& context) {
      const std::uint64_t work = work_of(*builtin, context.call());
      if (work > work_left_) throw KernelError(ErrorCode::kKernelFailed, kOverBudget);
      work_left_ -= work;
      builtin->function(context);
    };
    KernelSpec spec = *builtin;
    spec.function = budgeted;
    certain(device.kernels().add(std::move(spec)));
  }
}

Complaint PacketTarget::examine(Input input) {
  Packet packet(std::as_bytes(input));
  if (!CheckedPacket::check(packet, builtins_)) {
    fate_ = Fate::kRefused;
    if (const Result<PacketView> view = open_packet(packet.bytes())) {
      // Otherwise the slot would refuse it just for being unbound.
      certain(packet.bind(idle_slot_.identity(), std::vector<Region>(view->bindings.size())));
    }
    return check_refused(idle_device_, idle_slot_, packet);
  }
  for (const Arch* arch : architectures()) {
    if (const Complaint complaint = launch(*arch, packet)) {
      return fmt::format("on {}: {}", arch->name, *complaint);
    }
  }
  return std::nullopt;
}

Complaint PacketTarget::launch(const Arch& arch, Packet& packet) {
  // A new device, so that no earlier input has a say.
  Device device(arch, {.memory_bytes = kDeviceBytes});
  add_budgeted_kernels(device);
  const CheckedPacket checked = certain(CheckedPacket::check(packet, device.kernels()));
  Result<Resources> resources = provide_for(checked, device);
  if (!resources) {
    fate_ = Fate::kTooLarge;
    if (resources.error().code == ErrorCode::kOutOfMemory && device.memory().bytes_in_use() == 0) {
      return std::nullopt;
    }
    return "memory that does not fit was not refused cleanly: " + outcome_text(resources);
  }
  Slot& slot = resources->slot;
  certain(packet.bind(slot.identity(), resources->regions));
  if (std::ranges::count(checked.linkage().kernels.values(), nullptr) > 0) {
    fate_ = Fate::kUnknownKernel;
    return check_refused(device, slot, packet);
  }
  if (const Status loaded = slot.load(checked); !loaded) {
    return "a valid packet, rightly bound, was refused: " + outcome_text(loaded);
  }

  const props::Bytes inputs = inputs_of(checked.view().image, *resources);
  // The schedule follows from the length alone. If every mutation changed it, each would look like
  // new coverage.
  const std::uint32_t words = size32(packet.bytes()) / kSectionAlignment;
  const RunOptions options{.seed = words, .aicpu_threads = 2 + words % (arch.aicpu_threads - 1)};
  if (Complaint complaint = check_run(slot, options)) return complaint;
  if (!same_bytes(inputs_of(checked.view().image, *resources), inputs)) {
    return "the run changed an IN tensor";
  }
  const props::Bytes contents = contents_of(device, slot);
  if (!same_bytes(std::span(contents).first(packet.bytes().size()), packet.bytes())) {
    return "the run changed its own packet";
  }
  return std::nullopt;
}

Complaint PacketTarget::check_run(Slot& slot, const RunOptions& options) {
  work_left_ = kWorkPerRun;
  const Result<RunReport> report = slot.execute(options);
  fate_ = report ? Fate::kCompleted : Fate::kOverBudget;
  if (report || report.error().message.ends_with(kOverBudget)) return std::nullopt;
  return "an admitted packet did not run to its end: " + outcome_text(report);
}

}  // namespace lockstep::fuzz
