#include "runtime/worker/state.h"

#include "runtime/base/random.h"

namespace lockstep {
namespace {

// Lets the Definitions of several programs stay on the device side by side.
constexpr std::uint64_t kDefinitionRoom = std::uint64_t{4} << 20;

// A generous guess at the device memory that a streamed run may come to take.
std::uint64_t ample_for(const Image& image, const RingSizes& rings) {
  // A ring's last segment may be twice its contents, and the earlier ones as much again.
  constexpr std::uint64_t kSegments = 4;
  constexpr std::uint64_t kLargeRecord = 4096;
  std::uint64_t bytes = 0;
  for (const BufferRecord& argument : image.buffers) bytes += argument.bytes();
  for (const RingSize& ring : rings)
    bytes += kSegments * (ring.heap_bytes + ring.slots * kLargeRecord);
  return bytes;
}

}  // namespace

// So that one worker's DeviceTensor is not taken for another's.
DeviceOptions Worker::State::with_own_id(DeviceOptions options) const {
  if (options.id == DeviceId{})
    options.id = DeviceId{Random(std::bit_cast<std::uintptr_t>(this)).below(kNoIndex)};
  return options;
}

Status Worker::State::begin_run(const RunOptions& options) {
  own_build.reset();
  ring_use = {};
  replayable_ = false;
  execution_ = 0;
  LOCKSTEP_TRY(device.check(options));
  return device.streams().drain();
}

Result<BuildLease> Worker::State::build(const RunArgs& args, const Orchestrate& orchestrate) {
  return builder.build(args, orchestrate,
                       [this](std::span<std::byte> destination, DeviceAddress source) {
                         return device.copy_from(destination, source);
                       });
}

Result<RunReport> Worker::State::run(const RunArgs& args, const Orchestrate& orchestrate,
                                     const RunOptions& options) {
  LOCKSTEP_TRY(begin_run(options));
  if (options.runtime == Runtime::kStreaming) return stream(args, orchestrate, options);
  Result<BuildLease> built = build(args, orchestrate);
  LOCKSTEP_TRY(built);
  packet().serialize(own_build.emplace(std::move(*built))->image.view());
  return launch(args, own_build->get(), options);
}

Result<RunReport> Worker::State::run(const RunArgs& args, const BuildLease& build,
                                     const RunOptions& options) {
  LOCKSTEP_TRY(begin_run(options));
  LOCKSTEP_TRY(build.check_made_for(args));
  packet().serialize(build->image.view());
  return launch(args, build.get(), options);
}

Result<RunReport> Worker::State::run(const RunArgs& args, const Packet& stored,
                                     const RunOptions& options) {
  LOCKSTEP_TRY(begin_run(options));
  if (!args.scalars().empty()) {
    return fail(ErrorCode::kInvalidArgument,
                "a packet takes no scalars: they were fixed when it was built");
  }
  packet() = stored;
  return launch(args, nullptr, options);
}

Result<RunReport> Worker::State::replay(const RunOptions& options) {
  if (!replayable_)
    return fail(ErrorCode::kInvalidState,
                "there is no successful run to replay, or it was streamed");
  LOCKSTEP_TRY(device.streams().drain());
  expect_execution(/*is_streamed=*/false);
  return slot_->execute(options, labels_of(own_build ? own_build->get() : nullptr));
}

void Worker::State::expect_execution(bool is_streamed) {
  execution_ = device.executions() + 1;
  was_streamed_ = is_streamed;
}

Result<RunTrace> Worker::State::last_trace() const {
  if (execution_ != device.executions() || (was_streamed_ && !own_build)) return {};
  Result<RunTrace> trace = device.latest_trace();
  if (!trace || !was_streamed_) return trace;
  trace->scopes = streaming_->scope_events();
  const auto renumber = [records = size32((*own_build)->image.tasks)](std::uint32_t& task) {
    task = number_in_image(task, records);
  };
  Activity& activity = trace->activity;
  for (BlockEvent& event : trace->blocks) renumber(event.task);
  for (TaskEvent& event : activity.tasks) renumber(event.task);
  for (std::vector<PmuRecord>& records : activity.pmu) {
    for (PmuRecord& record : records) renumber(record.task);
  }
  if (activity.failed_task) renumber(*activity.failed_task);
  return trace;
}

Result<RunReport> Worker::State::launch(const RunArgs& args, const HostBuild* build,
                                        const RunOptions& options) {
  Result<CheckedPacket> checked = CheckedPacket::check(packet(), device.kernels());
  LOCKSTEP_TRY(checked);
  return launch(args, *checked, build, options);
}

Result<RunReport> Worker::State::launch(const RunArgs& args, const CheckedPacket& checked,
                                        const HostBuild* build, const RunOptions& options) {
  Status room = make_room(args, checked, options, kDefinitionRoom);
  if (!room && room.error().code == ErrorCode::kOutOfMemory) {
    release_kept_memory();
    room = make_room(args, checked, options, 0);
    if (const std::uint64_t heap = checked.view().image.heap_bytes; !room && heap != 0) {
      room.error().message +=
          ". The temporaries take " + std::to_string(heap) +
          " bytes, since only graph calls share theirs; use one again, or make it in a graph";
    }
  }
  LOCKSTEP_TRY(room);
  LOCKSTEP_TRY(packet().bind(slot_->identity(), staging().regions()));
  LOCKSTEP_TRY(slot_->load(checked));
  expect_execution(/*is_streamed=*/false);
  Result<RunReport> report = copy_back(args, slot_->execute(options, labels_of(build)));
  LOCKSTEP_TRY(report);
  ring_use = report->rings;
  report->counters = {.records = build != nullptr ? build->records : 0,
                      .hits = build != nullptr ? build->hits : 0,
                      .slots = checked.census().slots,
                      .image_bytes_uploaded = slot_->last_upload().image_bytes,
                      .definition_bytes_uploaded = slot_->last_upload().definition_bytes};
  replayable_ = true;
  return report;
}

Result<RunReport> Worker::State::stream(const RunArgs& args, const Orchestrate& orchestrate,
                                        const RunOptions& options) {
  if (!streaming_) streaming_.emplace(device, builder);
  const auto stage = [&](const Image& image) -> Result<std::span<const Region>> {
    // Once the run has started in an oversized arena or ring, that can no longer be given back.
    if (!fits_within(device.memory().bytes_in_use(), ample_for(image, options.rings),
                     memory_bytes_))
      release_kept_memory();
    Status staged = staging().stage(args.tensors(), image, options.poison);
    if (!staged && staged.error().code == ErrorCode::kOutOfMemory) {
      release_kept_memory();
      staged = staging().stage(args.tensors(), image, options.poison);
    }
    LOCKSTEP_TRY(staged);
    // The rings grow while the orchestration runs, which cannot be tried again.
    device.memory().on_shortage([this] {
      slot_.reset();
      const std::scoped_lock lock(spare_arena_mutex_);
      workspaces_[1 - current_].staging.release();
    });
    return staging().regions();
  };
  const ScopeExit unhook([this] { device.memory().on_shortage({}); });
  expect_execution(/*is_streamed=*/true);
  StreamingRuntime::Outcome outcome = streaming_->run(args, orchestrate, options, std::cref(stage));
  own_build = std::move(outcome.build);
  ring_use = outcome.rings;
  return outcome.was_launched ? copy_back(args, std::move(outcome.report))
                              : std::move(outcome.report);
}

Result<RunReport> Worker::State::copy_back(const RunArgs& args, Result<RunReport> report) {
  if (Status copied = report ? staging().copy_back(args.tensors()) : Status(); !copied) {
    report = std::unexpected(std::move(copied).error());
  }
  if (!report) report.error().message += "\nNothing was copied back.";
  return report;
}

Status Worker::State::make_room(const RunArgs& args, const CheckedPacket& checked,
                                const RunOptions& options, std::uint64_t definition_room) {
  LOCKSTEP_TRY(staging().stage(args.tensors(), checked.view().image, options.poison));
  SlotCapacity wanted = SlotCapacity::needed_by(checked, device.arch());
  if (slot_) {
    if (slot_->capacity().holds(wanted)) return {};
    wanted = wanted.covering(slot_->capacity());
    slot_.reset();
  }
  if (wanted.definition_bytes != 0) wanted = wanted.covering({.definition_bytes = definition_room});
  Result<Slot> sealed = Slot::seal(device, wanted);
  LOCKSTEP_TRY(sealed);
  slot_.emplace(std::move(*sealed));
  return {};
}

void Worker::State::release_kept_memory() {
  slot_.reset();
  if (streaming_) streaming_->release_memory();
  const std::scoped_lock lock(spare_arena_mutex_);
  for (Workspace& workspace : workspaces_) workspace.staging.release();
}

}  // namespace lockstep
