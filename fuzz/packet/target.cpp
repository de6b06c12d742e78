#include "fuzz/packet/target.h"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/support/results.h"
#include "runtime/base/checksum.h"

namespace lockstep::fuzz {
namespace {

// A sound packet may ask for a terabyte and 2^24 blocks a task. These keep each run short.
constexpr std::uint64_t kDeviceBytes = 64 << 10;
constexpr std::uint32_t kBlocksPerRun = 256;
constexpr std::uint64_t kWorkPerRun = 16 << 10;
constexpr const char* kOverBudget = "the fuzzer's budget of work is used up";

constexpr SlotCapacity kIdleCapacity{.packet_bytes = 512, .heap_bytes = 64, .state_bytes = 512};

// Roughly the elements that one block visits.
std::uint64_t work_of(const KernelSpec& kernel, const KernelCall& call) {
  std::uint64_t elements = call.view(call.args.size() - 1).elements;
  if (kernel.name == "matmul") elements *= std::max(call.view(0).layout.sizes[1], 1U);
  return elements / call.blocks;
}

std::uint64_t rule_in(std::string_view message) {
  if (message.starts_with("Definition ")) message.remove_prefix(message.find(": ") + 2);
  std::uint64_t hash = 0;
  for (const unsigned char letter : message) {
    if (letter < '0' || letter > '9') hash = hash * 31 + letter;
  }
  return hash;
}

// `before` is of the slot.
Complaint check_refused(Slot& slot, const Snapshot& before, const Packet& packet, ErrorCode code) {
  const Status loaded = slot.load(packet);
  if (loaded || loaded.error().code != code) {
    return fmt::format("loading gave {}, not {}", outcome_text(loaded), name_of(code));
  }
  if (!before.is_unchanged()) return "a refusal wrote to the slot";
  return std::nullopt;
}

void take(Snapshot& snapshot, Device& device, const Slot& slot) {
  snapshot.clear();
  for (const std::span<const std::byte> piece : contents_of(device, slot)) snapshot.add(piece);
}

// Why a valid packet that is rightly bound to an exact slot must still be refused.
std::optional<ErrorCode> refusal_on(const Arch& arch, const CheckedPacket& packet) {
  if (std::ranges::count(packet.linkage().kernels.values(), nullptr) > 0)
    return ErrorCode::kInvalidPacket;
  if (packet.census().clusters > arch.clusters) return ErrorCode::kSyncStartTooWide;
  return std::nullopt;
}

// Some fields are read only for messages, so a run alone would never show that they went unchecked.
Complaint check_describable(const CheckedPacket& packet) {
  std::string text;
  for (const LinkedImage& linked : packet.linkage().images.values()) {
    const Image& image = linked.image;
    if (linked.header != nullptr) text += in_quotes(image.text_of(linked.header->name));
    for (std::uint32_t index = 0; index < image.buffers.size(); ++index) {
      text += image.buffer_name(index);
    }
    for (const LayoutRecord& record : image.layouts) text += name_of(record.layout.dtype);
  }
  if (std::ranges::none_of(text, [](unsigned char letter) { return letter < ' '; })) {
    return std::nullopt;
  }
  return "a name reaches messages with a control character in it";
}

// A slip in the validator may admit a packet that happens to run. This says again, in its own way,
// what docs/packets.md says of the lists of tasks.
Complaint check_tasks_tile(const Image& image) {
  std::array<std::uint64_t, 4> used{};
  auto& [args, scalars, edges, calls] = used;
  for (std::uint32_t index = 0; index < image.tasks.size(); ++index) {
    const TaskRecord& task = image.tasks[index];
    if (task.first_arg != args || task.first_scalar != scalars || task.first_edge != edges)
      return "a task's records do not follow those of the one before";
    args += task.arg_count;
    scalars += task.scalar_count;
    edges += task.edge_count;
    calls += task.kind == TaskKind::kGraph ? 1 : 0;
    if (edges > image.edges.size() ||
        std::ranges::any_of(image.producers_of(task), [index](auto from) { return from >= index; }))
      return "a task waits for one that is not earlier";
  }
  if (used == decltype(used){image.args.size(), image.scalars.size(), image.edges.size(),
                             image.calls.size()})
    return std::nullopt;
  return "some records belong to no task";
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
  resources.tensors.reserve(image.argument_count);
  resources.regions.reserve(image.argument_count);
  for (const BufferRecord& buffer : image.buffers.first(image.argument_count)) {
    Result<Allocation> tensor = device.memory().allocate(buffer.bytes(), MemoryUse::kTensor);
    LOCKSTEP_TRY(tensor);
    poison(tensor->bytes(), resources.tensors.size());
    resources.regions.push_back(tensor->region());
    resources.tensors.push_back(std::move(*tensor));
  }
  return resources;
}

// Gives the bound tensors the elements that the graph was built for. False if those conflict.
bool meet_assumptions(const PacketView& packet, Device& device) {
  bool met = true;
  for (const bool store : {true, false}) {
    for (const ElementRecord& element : packet.image.elements) {
      if (element.kind != ElementRecord::Kind::kAssumed) continue;
      const std::size_t width = element_bytes(packet.image.buffers[element.buffer].dtype);
      std::byte* place =
          device.memory().find_tensor(packet.bindings[element.buffer]) + element.offset * width;
      const std::span<const std::byte> bits = bytes_of(element.bits).first(width);
      if (store) copy_bytes(place, bits);
      met = met && same_bytes({place, width}, bits);
    }
  }
  return met;
}

// What no run may write.
void take_read_only(Snapshot& snapshot, const PacketView& packet, Device& device) {
  snapshot.clear();
  snapshot.add(contents_of(device, packet.header->slot.packet));
  snapshot.add(contents_of(device, packet.header->slot.definitions));
  for (std::size_t index = 0; index < packet.bindings.size(); ++index) {
    if (packet.image.buffers[index].direction != Direction::kIn) continue;
    snapshot.add(contents_of(device, packet.bindings[index]));
  }
}

bool is_over_budget(const Error& error, const Device& device) {
  return error.code == ErrorCode::kKernelFailed &&
         (error.message.ends_with(kOverBudget) ||
          (device.schedule_log().kernels_started > kBlocksPerRun &&
           error.message.ends_with("injected fault")));
}

// Validation cannot know whether a counter will get there, or a call's scalar will suit a kernel.
bool is_due_to_data(const Error& error, const CheckedPacket& packet) {
  if (error.code == ErrorCode::kDeadlock) return error.message.contains("waits for a counter");
  return error.code == ErrorCode::kInvalidProgram &&
         std::ranges::any_of(packet.linkage().definitions(), [](const LinkedImage& linked) {
           return std::ranges::any_of(linked.image.scalars, &ScalarRecord::from_boundary);
         });
}

}  // namespace

PacketTarget::PacketTarget() : idle_slot_(certain(Slot::seal(idle_device_, kIdleCapacity))) {
  for (std::size_t position = 0; position < builtins_.size(); ++position)
    add_budgeted_kernel(idle_device_, builtins_.at(position));
  take(idle_contents_, idle_device_, idle_slot_);
}

void PacketTarget::add_budgeted_kernel(Device& device, const KernelSpec& builtin) {
  KernelSpec spec = builtin;
  spec.function = [this, &builtin](const KernelContext& context) {
    const std::uint64_t work = work_of(builtin, context.call());
    if (work > work_left_) throw KernelError(ErrorCode::kKernelFailed, kOverBudget);
    work_left_ -= work;
    builtin.function(context);
  };
  certain(device.kernels().add(std::move(spec)));
}

Complaint PacketTarget::examine(Input input) {
  Packet packet(std::as_bytes(input));
  const Result<CheckedPacket> checked = CheckedPacket::check(packet, builtins_);
  rule_ = checked ? 0 : rule_in(checked.error().message);
  if (!checked) {
    fate_ = Fate::kRefused;
    if (const Result<PacketView> view = open_packet(packet.bytes())) {
      // Otherwise the slot would refuse it just for being unbound.
      certain(packet.bind(idle_slot_.identity(), std::vector<Region>(view->bindings.size())));
    }
    return check_refused(idle_slot_, idle_contents_, packet, ErrorCode::kInvalidPacket);
  }
  if (Complaint complaint = check_describable(*checked)) return complaint;
  for (const LinkedImage& linked : checked->linkage().images.values()) {
    if (Complaint complaint = check_tasks_tile(linked.image)) return complaint;
  }
  for (const Arch* arch : architectures()) {
    if (const Complaint complaint = launch(*arch, packet, checked->linkage())) {
      return fmt::format("on {}: {}", arch->name, *complaint);
    }
  }
  return std::nullopt;
}

Complaint PacketTarget::launch(const Arch& arch, Packet& packet, const Linkage& linkage) {
  // A new device, so that no earlier input has a say.
  Device device(arch, {.memory_bytes = kDeviceBytes});
  for (const KernelSpec* builtin : linkage.kernels.values()) {
    if (builtin != nullptr && device.kernels().find(builtin->name) == KernelId::kNone)
      add_budgeted_kernel(device, *builtin);
  }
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
  if (const std::optional<ErrorCode> refusal = refusal_on(arch, checked)) {
    fate_ = Fate::kNotAdmitted;
    take(before_, device, slot);
    return check_refused(slot, before_, packet, *refusal);
  }
  if (const Status loaded = slot.load(checked); !loaded) {
    return "a valid packet, rightly bound, was refused: " + outcome_text(loaded);
  }
  return run(checked, device, slot);
}

Complaint PacketTarget::run(const CheckedPacket& packet, Device& device, Slot& slot) {
  const bool assumptions_met = meet_assumptions(packet.view(), device);
  take_read_only(before_, packet.view(), device);
  // The schedule follows from the length alone. If every mutation changed it, each would look like
  // new coverage.
  const std::uint32_t words = size32(packet.bytes()) / kSectionAlignment;
  work_left_ = kWorkPerRun;
  RunOptions options{.seed = words, .aicpu_threads = 2 + words % (device.arch().aicpu_threads - 1)};
  // Far cheaper, under ASan, than a kernel that throws.
  options.schedule.faults = {{KernelFault::Kind::kFails, kBlocksPerRun}};
  const Result<RunReport> report = slot.execute(options);
  if (!before_.is_unchanged()) {
    return "the run changed an IN tensor or its own packet";
  }
  fate_ = Fate::kFailedByItsData;
  if (!assumptions_met) {
    if (!report && report.error().code == ErrorCode::kInvalidArgument) return std::nullopt;
    return "a run on elements that it was not built for gave " + outcome_text(report);
  }
  if (report) {
    fate_ = Fate::kCompleted;
  } else if (is_over_budget(report.error(), device)) {
    fate_ = Fate::kOverBudget;
  } else if (!is_due_to_data(report.error(), packet)) {
    return "an admitted packet did not run to its end: " + outcome_text(report);
  }
  return std::nullopt;
}

}  // namespace lockstep::fuzz
