#include "runtime/stream/streams.h"

#include <fmt/core.h>

#include "runtime/base/scope_exit.h"
#include "runtime/stream/capture.h"

namespace lockstep {
namespace {

template <class Map, class Id>
Status check_live(const Map& live, Id id, std::string_view kind) {
  if (live.contains(id)) return {};
  return fail(ErrorCode::kInvalidArgument,
              fmt::format("{} is not a live {} of this device", std::to_underlying(id), kind));
}

std::unexpected<Error> stuck() {
  return fail(ErrorCode::kDeadlock, "the device's streams wait for each other");
}

}  // namespace

Streams::Streams(const FaultSource& faults) : faults_(faults) {}

Streams::~Streams() = default;

Status Streams::check(StreamId stream) const { return check_live(streams_, stream, "stream"); }

Status Streams::check(EventId event) const { return check_live(events_, event, "event"); }

Status Streams::check_may_wait() const {
  if (running_)
    return fail(ErrorCode::kInvalidState, "work on a stream cannot wait for the device");
  if (capture_ == nullptr) return {};
  return fail(ErrorCode::kIllegalInCapture,
              "the host cannot wait for the device, allocate, free or copy during a capture");
}

Status Streams::check_enqueue(StreamId stream) const {
  LOCKSTEP_TRY(check(stream));
  return attempt(faults_, DriverCall::kEnqueue);
}

bool Streams::is_captured(StreamId stream) const {
  return capture_ != nullptr && capture_->includes(stream);
}

Result<StreamId> Streams::create_stream() {
  LOCKSTEP_TRY(attempt(faults_, DriverCall::kCreate));
  return streams_.try_emplace(StreamId{++handles_}).first->first;
}

Result<EventId> Streams::create_event() {
  LOCKSTEP_TRY(attempt(faults_, DriverCall::kCreate));
  return events_.try_emplace(EventId{++handles_}).first->first;
}

Status Streams::destroy(StreamId stream) {
  LOCKSTEP_TRY(check(stream));
  LOCKSTEP_TRY(drain());
  LOCKSTEP_TRY(attempt(faults_, DriverCall::kRelease));
  streams_.erase(stream);
  return {};
}

Status Streams::destroy(EventId event) {
  LOCKSTEP_TRY(check(event));
  LOCKSTEP_TRY(attempt(faults_, DriverCall::kRelease));
  events_.erase(event);
  return {};
}

Status Streams::destroy(CapturedGraphId graph) {
  LOCKSTEP_TRY(check_live(graphs_, graph, "captured graph"));
  graphs_.erase(graph);
  return {};
}

void Streams::push(StreamId stream, Operation operation) {
  streams_.at(stream).operations.push_back(std::move(operation));
  ++queued_;
}

Status Streams::enqueue(StreamId stream, StreamWork work) {
  if (!work) return fail(ErrorCode::kInvalidArgument, "the work is empty");
  LOCKSTEP_TRY(check_enqueue(stream));
  if (is_captured(stream))
    capture_->add_work(stream, std::move(work));
  else
    push(stream, {.work = std::move(work)});
  return {};
}

Status Streams::record(EventId event, StreamId stream, ErrorsOf errors) {
  LOCKSTEP_TRY(check(event));
  if (capture_ != nullptr && capture_->has_recorded(event) && !is_captured(stream)) {
    return fail(ErrorCode::kIllegalInCapture,
                "an event of the capture is recorded on a stream outside it");
  }
  LOCKSTEP_TRY(check_enqueue(stream));
  if (is_captured(stream)) {
    capture_->record(event, stream);
    return {};
  }
  const auto fence = std::make_shared<Fence>();
  push(stream, {.records = fence, .errors = errors});
  events_.at(event) = fence;
  return {};
}

Status Streams::wait(StreamId stream, EventId event) {
  LOCKSTEP_TRY(check(event));
  const bool captured_event = capture_ != nullptr && capture_->has_recorded(event);
  if (is_captured(stream) && !captured_event) {
    return fail(ErrorCode::kIllegalInCapture,
                "a captured stream waits for an event that was not recorded in the capture");
  }
  LOCKSTEP_TRY(check_enqueue(stream));
  if (captured_event)
    capture_->wait(stream, event);
  else if (events_.at(event) != nullptr)
    push(stream, {.awaits = events_.at(event)});
  return {};
}

bool Streams::step() {
  running_ = true;
  const ScopeExit stop([this] { running_ = false; });
  bool moved = false;
  for (auto& [id, stream] : streams_) {
    if (stream.operations.empty() || !stream.operations.front().step(stream.error)) continue;
    stream.operations.pop_front();
    --queued_;
    moved = true;
  }
  return moved;
}

Status Streams::synchronize(StreamId stream) {
  LOCKSTEP_TRY(check(stream));
  LOCKSTEP_TRY(check_may_wait());
  Stream& awaited = streams_.at(stream);
  while (!awaited.operations.empty()) {
    if (!step()) return stuck();
  }
  if (awaited.error) return std::unexpected(*std::exchange(awaited.error, std::nullopt));
  return {};
}

Status Streams::drain_queued() {
  LOCKSTEP_TRY(check_may_wait());
  while (queued_ != 0) {
    if (!step()) return stuck();
  }
  return {};
}

Result<bool> Streams::query(EventId event, bool let_time_pass) {
  LOCKSTEP_TRY(check(event));
  LOCKSTEP_TRY(check_may_wait());
  const std::shared_ptr<Fence>& fence = events_.at(event);
  if (fence == nullptr || fence->reached) return true;
  if (let_time_pass && !step()) return stuck();
  return false;
}

Status Streams::begin_capture(StreamId stream) {
  LOCKSTEP_TRY(check(stream));
  if (capture_ != nullptr)
    return fail(ErrorCode::kIllegalInCapture, "a capture is already in progress");
  capture_ = std::make_unique<Capture>(stream);
  return {};
}

Result<CapturedGraphId> Streams::end_capture(StreamId stream) {
  LOCKSTEP_TRY(check(stream));
  if (capture_ == nullptr || capture_->origin() != stream) {
    return fail(ErrorCode::kInvalidState, "no capture began on this stream");
  }
  std::unique_ptr<const Capture> capture = std::move(capture_);
  LOCKSTEP_TRY(capture->check_complete());
  return graphs_.try_emplace(CapturedGraphId{++handles_}, std::move(capture)).first->first;
}

void Streams::invalidate_capture(Error why) {
  if (capture_ != nullptr) capture_->invalidate(std::move(why));
}

Status Streams::launch(CapturedGraphId graph, StreamId stream) {
  LOCKSTEP_TRY(check_live(graphs_, graph, "captured graph"));
  if (is_captured(stream))
    return fail(ErrorCode::kIllegalInCapture, "a captured graph cannot be launched into a capture");
  return enqueue(stream, [capture = graphs_.at(graph)] {
    return or_out_of_memory([&] { return capture->replay(); });
  });
}

}  // namespace lockstep
