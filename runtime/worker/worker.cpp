#include "runtime/worker/worker.h"

#include <atomic>

#include "runtime/base/random.h"
#include "runtime/base/scope_exit.h"
#include "runtime/build/builder.h"
#include "runtime/device/slot.h"
#include "runtime/worker/staging.h"

namespace lockstep {

class Worker::State {
 public:
  State(const Arch& arch, const DeviceOptions& options) : device(arch, with_own_id(options)) {}

  // Refuses a call from inside an orchestration or a kernel of this same worker.
  template <class Call>
  auto exclusively(const Call& call) -> decltype(call()) {
    if (busy_.exchange(true, std::memory_order_acquire)) {
      return fail(ErrorCode::kInvalidState, "the worker is in the middle of a run");
    }
    const ScopeExit release([this] { busy_.store(false, std::memory_order_release); });
    return or_out_of_memory(call);
  }

  Status begin_run(const RunOptions& options) {
    own_build.reset();
    replayable_ = false;
    LOCKSTEP_TRY(device.check(options));
    return device.streams().drain();
  }

  Result<BuildLease> build(const RunArgs& args, const Orchestrate& orchestrate) {
    return builder.build(args, orchestrate,
                         [this](std::span<std::byte> destination, DeviceAddress source) {
                           return device.copy_from(destination, source);
                         });
  }

  Result<RunReport> run(const RunArgs& args, const HostBuild& build, const RunOptions& options) {
    packet_.serialize(build.image.view());
    return launch(args, &build, options);
  }

  Result<RunReport> run(const RunArgs& args, const Packet& stored, const RunOptions& options) {
    if (!args.scalars().empty()) {
      return fail(ErrorCode::kInvalidArgument,
                  "a packet takes no scalars: they were fixed when it was built");
    }
    packet_ = stored;
    return launch(args, nullptr, options);
  }

  Result<RunReport> replay(const RunOptions& options) {
    if (!replayable_) return fail(ErrorCode::kInvalidState, "there is no successful run to replay");
    LOCKSTEP_TRY(device.streams().drain());
    return slot_->execute(options, labels_of(own_build ? own_build->get() : nullptr));
  }

  Device device;
  Builder builder{device.arch(), device.kernels()};
  std::optional<BuildLease> own_build;

 private:
  // Lets the Definitions of several programs stay on the device side by side.
  static constexpr std::uint64_t kDefinitionRoom = std::uint64_t{4} << 20;

  // So that one worker's DeviceTensor is not taken for another's.
  [[nodiscard]] DeviceOptions with_own_id(DeviceOptions options) const {
    if (options.id == DeviceId{})
      options.id = DeviceId{Random(std::bit_cast<std::uintptr_t>(this)).below(kNoIndex)};
    return options;
  }

  // Runs `packet_`.
  Result<RunReport> launch(const RunArgs& args, const HostBuild* build, const RunOptions& options) {
    Result<CheckedPacket> checked = CheckedPacket::check(packet_, device.kernels());
    LOCKSTEP_TRY(checked);
    Status prepared = prepare(args, *checked, options, kDefinitionRoom);
    if (!prepared && prepared.error().code == ErrorCode::kOutOfMemory) {
      // What is kept from larger runs must never be why a run does not fit.
      slot_.reset();
      staging_.release();
      prepared = prepare(args, *checked, options, 0);
      if (const std::uint64_t heap = checked->view().image.heap_bytes; !prepared && heap != 0) {
        prepared.error().message +=
            ". The temporaries take " + std::to_string(heap) +
            " bytes, since only graph calls share theirs; use one again, or make it in a graph";
      }
    }
    LOCKSTEP_TRY(prepared);
    LOCKSTEP_TRY(packet_.bind(slot_->identity(), staging_.regions()));
    LOCKSTEP_TRY(slot_->load(*checked));
    Result<RunReport> report = slot_->execute(options, labels_of(build));
    if (Status copied = report ? staging_.copy_back(args.tensors()) : Status(); !copied) {
      report = std::unexpected(std::move(copied).error());
    }
    if (!report) {
      report.error().message += "\nNothing was copied back.";
      return report;
    }
    report->counters = {.records = build != nullptr ? build->records : 0,
                        .hits = build != nullptr ? build->hits : 0,
                        .slots = checked->census().slots,
                        .image_bytes_uploaded = slot_->last_upload().image_bytes,
                        .definition_bytes_uploaded = slot_->last_upload().definition_bytes};
    replayable_ = true;
    return report;
  }

  // Stages the tensors, and seals a larger slot if need be.
  Status prepare(const RunArgs& args, const CheckedPacket& checked, const RunOptions& options,
                 std::uint64_t definition_room) {
    LOCKSTEP_TRY(staging_.stage(args.tensors(), checked.view().image, options.poison));
    SlotCapacity wanted = SlotCapacity::needed_by(checked, device.arch());
    if (slot_) {
      if (slot_->capacity().holds(wanted)) return {};
      wanted = wanted.covering(slot_->capacity());
      slot_.reset();
    }
    if (wanted.definition_bytes != 0)
      wanted = wanted.covering({.definition_bytes = definition_room});
    Result<Slot> sealed = Slot::seal(device, wanted);
    LOCKSTEP_TRY(sealed);
    slot_.emplace(std::move(*sealed));
    return {};
  }

  Packet packet_;
  Staging staging_{device.memory(), device.resident()};
  std::optional<Slot> slot_;
  bool replayable_ = false;
  std::atomic<bool> busy_ = false;
};

Worker::Worker(const Arch& arch, const DeviceOptions& options)
    : state_(std::make_unique<State>(arch, options)) {}
Worker::Worker(Worker&& other) noexcept = default;
Worker& Worker::operator=(Worker&& other) noexcept = default;
Worker::~Worker() = default;

Result<KernelId> Worker::register_kernel(std::string name, CoreType core, KernelFunction function) {
  return register_kernel({std::move(name), core, std::move(function)});
}

Result<KernelId> Worker::register_kernel(KernelSpec spec) { return kernels().add(std::move(spec)); }

KernelTable& Worker::kernels() { return state_->device.kernels(); }
Device& Worker::device() { return state_->device; }
const Arch& Worker::arch() const { return state_->device.arch(); }
const HostBuild* Worker::last_build() const {
  return state_->own_build ? state_->own_build->get() : nullptr;
}
void Worker::limit_definition_cache(std::size_t bytes) {
  state_->builder.definition_cache().set_limit(bytes);
}
std::uint64_t Worker::device_bytes_in_use() const { return state_->device.memory().bytes_in_use(); }

Result<BuildLease> Worker::build(const RunArgs& args, const Orchestrate& orchestrate) {
  return state_->exclusively([&] { return state_->build(args, orchestrate); });
}

Result<RunReport> Worker::run(const RunArgs& args, const Orchestrate& orchestrate,
                              const RunOptions& options) {
  return state_->exclusively([&]() -> Result<RunReport> {
    LOCKSTEP_TRY(state_->begin_run(options));
    Result<BuildLease> build = state_->build(args, orchestrate);
    LOCKSTEP_TRY(build);
    return state_->run(args, *state_->own_build.emplace(std::move(*build)), options);
  });
}

Result<RunReport> Worker::run(const RunArgs& args, const BuildLease& build,
                              const RunOptions& options) {
  return state_->exclusively([&]() -> Result<RunReport> {
    LOCKSTEP_TRY(state_->begin_run(options));
    LOCKSTEP_TRY(build.check_made_for(args));
    return state_->run(args, *build, options);
  });
}

Result<RunReport> Worker::run(const RunArgs& args, const Packet& packet,
                              const RunOptions& options) {
  return state_->exclusively([&]() -> Result<RunReport> {
    LOCKSTEP_TRY(state_->begin_run(options));
    return state_->run(args, packet, options);
  });
}

Result<RunReport> Worker::replay(const RunOptions& options) {
  return state_->exclusively([&] { return state_->replay(options); });
}

Result<DeviceAddress> Worker::malloc(std::uint64_t bytes) {
  return state_->exclusively([&] { return device().malloc(bytes); });
}

Status Worker::free(DeviceAddress address) {
  return state_->exclusively([&] { return device().free(address); });
}

Status Worker::copy_to(DeviceAddress destination, std::span<const std::byte> source) {
  return state_->exclusively([&] { return device().copy_to(destination, source); });
}

Status Worker::copy_from(std::span<std::byte> destination, DeviceAddress source) {
  return state_->exclusively([&] { return device().copy_from(destination, source); });
}

}  // namespace lockstep
