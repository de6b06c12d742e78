#include "runtime/launch/sequence.h"

#include <fmt/core.h>

namespace lockstep {
namespace {

// The device's side of one launch, eager or replayed.
class Launch {
 public:
  Launch(std::shared_ptr<LaunchTarget> target, LaunchGraph graph)
      : target_(std::move(target)), graph_(std::move(graph)) {}

  // The host calls this when it could not enqueue all of the launch.
  void cancel() { cancelled_ = true; }

  std::optional<Status> clear_handshake() {
    handshake_ = Handshake::kClear;
    return Status();
  }

  std::optional<Status> start_cores() {
    handshake_ = Handshake::kCoresUp;
    return Status();
  }

  // The cores idle until the AICPUs have no more use for them.
  [[nodiscard]] std::optional<Status> await_dismissal() const {
    if (cancelled_ || handshake_ == Handshake::kDismissed) return Status();
    return std::nullopt;
  }

  std::optional<Status> run_aicpus() {
    if (cancelled_) return Status();
    if (handshake_ != Handshake::kCoresUp) return std::nullopt;
    handshake_ = Handshake::kDismissed;
    return or_out_of_memory([this] {
      Status status = or_out_of_memory([this] { return admit_and_execute(); });
      if (!status && target_->slot) target_->slot->poison();
      if (!status && !target_->poisoned_by) target_->poisoned_by = status.error();
      return status;
    });
  }

 private:
  enum class Handshake : std::uint8_t { kClear, kCoresUp, kDismissed };

  // Nothing that the host checked is taken on trust: a replay runs no host code. The bytes are the
  // launch's own and never change, so they are validated once. All else is judged every time.
  Status admit_and_execute() {
    if (!target_->slot)
      return fail(ErrorCode::kInvalidState, "the launch's context has been closed");
    Slot& slot = *target_->slot;
    Device& device = *target_->device;
    if (!checked_) {
      Result<CheckedPacket> packet = CheckedPacket::check(graph_.packet, device.kernels());
      LOCKSTEP_TRY(packet);
      checked_ = std::make_unique<const CheckedPacket>(std::move(*packet));
    }
    const PacketView& view = checked_->view();
    for (std::uint32_t index = 0; index < view.bindings.size(); ++index) {
      const Status usable = device.resident().check_usable(
          view.bindings[index], is_staged(view.image.buffers[index].direction));
      if (usable) continue;
      // After an earlier failure, that is the news.
      LOCKSTEP_TRY(slot.check_registry());
      return fail(usable.error().code, fmt::format("tensor {}: {}", view.image.buffer_name(index),
                                                   usable.error().message));
    }
    LOCKSTEP_TRY(slot.load(*checked_));
    const Result<RunReport> report =
        slot.execute(target_->options, labels_of(graph_.build ? graph_.build->get() : nullptr));
    LOCKSTEP_TRY(report);
    target_->tasks_completed += report->completed;
    for (std::uint32_t index = 0; index < view.bindings.size(); ++index) {
      if (is_returned(view.image.buffers[index].direction))
        device.resident().mark_written(view.bindings[index]);
    }
    return {};
  }

  std::shared_ptr<LaunchTarget> target_;
  const LaunchGraph graph_;
  std::unique_ptr<const CheckedPacket> checked_;
  Handshake handshake_ = Handshake::kClear;
  bool cancelled_ = false;
};

template <class Id, class Create>
Status create_if_missing(std::optional<Id>& handle, const Create& create) {
  if (handle) return {};
  Result<Id> made = create();
  LOCKSTEP_TRY(made);
  handle = *made;
  return {};
}

template <class Id>
Status release_if_left(std::optional<Id>& handle, Streams& streams) {
  if (handle) LOCKSTEP_TRY(streams.destroy(*handle));
  handle.reset();
  return {};
}

}  // namespace

Status LaunchHandles::create(Streams& streams) {
  for (auto* stream : {&aicpu, &cores})
    LOCKSTEP_TRY(create_if_missing(*stream, [&] { return streams.create_stream(); }));
  for (auto& event : events)
    LOCKSTEP_TRY(create_if_missing(event, [&] { return streams.create_event(); }));
  return {};
}

Status LaunchHandles::release(Streams& streams) {
  for (auto* stream : {&aicpu, &cores}) LOCKSTEP_TRY(release_if_left(*stream, streams));
  for (auto& event : events) LOCKSTEP_TRY(release_if_left(event, streams));
  return {};
}

Status enqueue_launch(const std::shared_ptr<LaunchTarget>& target, const LaunchHandles& handles,
                      StreamId caller, LaunchGraph graph) {
  using enum LaunchHandles::Event;
  Streams& streams = target->device->streams();
  const StreamId aicpu = *handles.aicpu;
  const StreamId cores = *handles.cores;
  const auto launch = std::make_shared<Launch>(target, std::move(graph));
  const auto hand_over = [&](StreamId from, LaunchHandles::Event event, StreamId to) -> Status {
    LOCKSTEP_TRY(streams.record(*handles.events[event], from,
                                from == caller ? ErrorsOf::kStay : ErrorsOf::kMoveOn));
    return streams.wait(to, *handles.events[event]);
  };
  Status status = or_out_of_memory([&]() -> Status {
    LOCKSTEP_TRY(hand_over(caller, kStart, aicpu));
    LOCKSTEP_TRY(streams.enqueue(aicpu, [launch] { return launch->clear_handshake(); }));
    // This goes before the AICPUs' own work, which waits for the cores.
    LOCKSTEP_TRY(hand_over(aicpu, kCoresMayStart, cores));
    LOCKSTEP_TRY(streams.enqueue(cores, [launch] { return launch->start_cores(); }));
    LOCKSTEP_TRY(streams.enqueue(cores, [launch] { return launch->await_dismissal(); }));
    LOCKSTEP_TRY(streams.enqueue(aicpu, [launch] { return launch->run_aicpus(); }));
    LOCKSTEP_TRY(hand_over(cores, kCoresDone, aicpu));
    LOCKSTEP_TRY(hand_over(aicpu, kAicpuDone, caller));
    return streams.record(*handles.events[kTail], caller);
  });
  if (!status) launch->cancel();
  return status;
}

}  // namespace lockstep
