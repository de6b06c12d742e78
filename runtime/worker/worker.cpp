#include "runtime/worker/worker.h"

#include <algorithm>
#include <atomic>

#include "runtime/build/builder.h"
#include "runtime/device/slot.h"
#include "runtime/worker/staging.h"

namespace lockstep {

class Worker::State {
 public:
  State(const Arch& arch, const DeviceOptions& options) : device(arch, options) {}

  // Refuses a call from inside an orchestration or a kernel of this same worker.
  template <class Call>
  auto exclusively(const Call& call) -> decltype(call()) {
    if (busy_.exchange(true, std::memory_order_acquire)) {
      return fail(ErrorCode::kInvalidState, "the worker is in the middle of a run");
    }
    const auto release = [](std::atomic<bool>* flag) {
      flag->store(false, std::memory_order_release);
    };
    const std::unique_ptr<std::atomic<bool>, decltype(release)> guard(&busy_, release);
    return call();
  }

  Status begin_run(const RunOptions& options) {
    build = nullptr;
    replayable = false;
    return device.check(options);
  }

  // Runs `packet`.
  Result<RunReport> launch(const RunArgs& args, const RunOptions& options) {
    Result<CheckedPacket> checked = CheckedPacket::check(packet, device.kernels());
    LOCKSTEP_TRY(checked);
    Result<Slot*> slot = prepare(args, *checked, options, false);
    if (!slot && slot.error().code == ErrorCode::kOutOfMemory) {
      // What is kept from larger runs must never be why a run does not fit.
      slot_.reset();
      staging_.release();
      slot = prepare(args, *checked, options, true);
    }
    LOCKSTEP_TRY(slot);
    LOCKSTEP_TRY(packet.bind((*slot)->identity(), staging_.regions()));
    LOCKSTEP_TRY((*slot)->load(*checked));
    Result<RunReport> report = execute(options);
    if (!report) {
      report.error().message += "\nNothing was copied back.";
      return report;
    }

    report->counters = {.records = build != nullptr ? build->records : 0,
                        .hits = build != nullptr ? build->hits : 0,
                        .slots = checked->census().slots,
                        .image_bytes_uploaded = (*slot)->last_upload().image_bytes,
                        .definition_bytes_uploaded = (*slot)->last_upload().definition_bytes};
    LOCKSTEP_TRY(staging_.copy_back(args.tensors()));
    replayable = true;
    return report;
  }

  Result<RunReport> execute(const RunOptions& options) {
    if (!slot_) return fail(ErrorCode::kInvalidState, "nothing has been uploaded");
    if (build == nullptr) return slot_->execute(options);
    return slot_->execute(options, [this](const DefinitionHeader* definition) {
      return build->labels_of(definition);
    });
  }

  Status read_resident(std::span<std::byte> destination, DeviceAddress source) {
    const Region region{source, destination.size()};
    LOCKSTEP_TRY(resident.check_owned(region));
    LOCKSTEP_TRY(resident.check_written(region));
    return device.memory().copy_out(destination, source);
  }

  Device device;
  ResidentMemory resident{device.memory()};
  Builder builder{device.arch(), device.kernels()};
  const HostBuild* build = nullptr;
  Packet packet;
  bool replayable = false;

 private:
  static constexpr std::uint64_t kDefinitionRoom = std::uint64_t{4} << 20;

  Result<Slot*> prepare(const RunArgs& args, const CheckedPacket& checked,
                        const RunOptions& options, bool frugal) {
    LOCKSTEP_TRY(staging_.stage(args.tensors(), checked.view().image, options.poison));
    SlotCapacity wanted = SlotCapacity::needed_by(checked, device.arch());
    if (slot_) {
      const SlotCapacity old = slot_->capacity();
      if (old.holds(wanted)) return &*slot_;
      wanted = {std::max(old.packet_bytes, wanted.packet_bytes),
                std::max(old.heap_bytes, wanted.heap_bytes),
                std::max(old.state_bytes, wanted.state_bytes),
                std::max(old.definition_bytes, wanted.definition_bytes)};
      slot_.reset();
    }
    // Spare room lets the Definitions of several programs stay on the device side by side.
    if (wanted.definition_bytes != 0 && !frugal)
      wanted.definition_bytes = std::max(wanted.definition_bytes, kDefinitionRoom);
    Result<Slot> sealed = Slot::seal(device, wanted);
    LOCKSTEP_TRY(sealed);
    return &slot_.emplace(std::move(*sealed));
  }

  Staging staging_{device.memory(), resident};
  std::optional<Slot> slot_;
  std::atomic<bool> busy_ = false;
};

Worker::Worker(const Arch& arch, const DeviceOptions& options)
    : state_(std::make_unique<State>(arch, options)) {}
Worker::Worker(Worker&& other) noexcept = default;
Worker& Worker::operator=(Worker&& other) noexcept = default;
Worker::~Worker() = default;

Result<KernelId> Worker::register_kernel(std::string name, CoreType core, KernelFunction function) {
  return kernels().add({std::move(name), core, std::move(function), std::nullopt});
}

KernelTable& Worker::kernels() { return state_->device.kernels(); }
const Arch& Worker::arch() const { return state_->device.arch(); }
const HostBuild* Worker::last_build() const { return state_->build; }
void Worker::limit_definition_cache(std::size_t bytes) {
  state_->builder.definition_cache().set_limit(bytes);
}
std::uint64_t Worker::device_bytes_in_use() const { return state_->device.memory().bytes_in_use(); }

Result<RunReport> Worker::run(const RunArgs& args, const Orchestrate& orchestrate,
                              const RunOptions& options) {
  return state_->exclusively([&]() -> Result<RunReport> {
    LOCKSTEP_TRY(state_->begin_run(options));
    Result<const HostBuild*> build = state_->builder.build(
        args, orchestrate, [this](std::span<std::byte> destination, DeviceAddress source) {
          return state_->read_resident(destination, source);
        });
    LOCKSTEP_TRY(build);
    state_->build = *build;
    state_->packet.serialize(state_->build->image.view());
    return state_->launch(args, options);
  });
}

Result<RunReport> Worker::run(const RunArgs& args, const Packet& packet,
                              const RunOptions& options) {
  return state_->exclusively([&]() -> Result<RunReport> {
    LOCKSTEP_TRY(state_->begin_run(options));
    if (!args.scalars().empty()) {
      return fail(ErrorCode::kInvalidArgument,
                  "a packet takes no scalars: they were fixed when it was built");
    }
    state_->packet = packet;
    return state_->launch(args, options);
  });
}

Result<RunReport> Worker::replay(const RunOptions& options) {
  return state_->exclusively([&]() -> Result<RunReport> {
    if (!state_->replayable)
      return fail(ErrorCode::kInvalidState, "there is no successful run to replay");
    return state_->execute(options);
  });
}

Result<DeviceAddress> Worker::malloc(std::uint64_t bytes) {
  return state_->exclusively([&] { return state_->resident.allocate(bytes); });
}

Status Worker::free(DeviceAddress address) {
  return state_->exclusively([&] { return state_->resident.release(address); });
}

Status Worker::copy_to(DeviceAddress destination, std::span<const std::byte> source) {
  return state_->exclusively([&]() -> Status {
    const Region region{destination, source.size()};
    LOCKSTEP_TRY(state_->resident.check_owned(region));
    LOCKSTEP_TRY(state_->device.memory().copy_in(destination, source));
    state_->resident.mark_written(region);
    return {};
  });
}

Status Worker::copy_from(std::span<std::byte> destination, DeviceAddress source) {
  return state_->exclusively([&] { return state_->read_resident(destination, source); });
}

}  // namespace lockstep
