#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "runtime/base/faults.h"
#include "runtime/stream/operation.h"

namespace lockstep {

class Capture;

// A device's streams, events and captured graphs. Use it from one thread at a time. A call that is
// refused changes nothing.
//
// Work runs as late as it can: only while the host waits. So a missing wait shows on every run.
class Streams {
 public:
  // `faults` must outlive it.
  explicit Streams(const FaultSource& faults);
  Streams(const Streams&) = delete;
  Streams& operator=(const Streams&) = delete;
  ~Streams();

  [[nodiscard]] Result<StreamId> create_stream();
  // Waits for all streams first.
  [[nodiscard]] Status destroy(StreamId stream);
  [[nodiscard]] Result<EventId> create_event();
  [[nodiscard]] Status destroy(EventId event);

  [[nodiscard]] Status enqueue(StreamId stream, StreamWork work);
  [[nodiscard]] Status record(EventId event, StreamId stream, ErrorsOf errors = ErrorsOf::kStay);
  // The stream waits for the event's latest record so far, if it has one.
  [[nodiscard]] Status wait(StreamId stream, EventId event);

  // Waits for the stream, and gives the first error in it, or in what it waited for, since the last
  // such call.
  [[nodiscard]] Status synchronize(StreamId stream);
  // Whether the event's latest record has been reached. If not, and `let_time_pass`, work moves on,
  // so that polling ends.
  [[nodiscard]] Result<bool> query(EventId event, bool let_time_pass = true);
  // Waits for all streams. Their errors stay for synchronize().
  [[nodiscard]] Status drain() { return queued_ == 0 && may_wait() ? Status() : drain_queued(); }

  // One capture at a time. Until it ends, whatever waits on the host is kIllegalInCapture, and so
  // is waiting in it for an event that was not recorded in it.
  [[nodiscard]] Status begin_capture(StreamId stream);
  // Ends the capture even if it fails.
  [[nodiscard]] Result<CapturedGraphId> end_capture(StreamId stream);
  // Enqueues a replay, which runs the captured work and no other host code.
  [[nodiscard]] Status launch(CapturedGraphId graph, StreamId stream);
  // Replays that are already enqueued still run.
  [[nodiscard]] Status destroy(CapturedGraphId graph);

  [[nodiscard]] Status check(StreamId stream) const;
  [[nodiscard]] bool is_capturing() const { return capture_ != nullptr; }
  [[nodiscard]] bool is_captured(StreamId stream) const;
  // For an operation of several steps that has failed midway: the capture must not give a graph.
  void invalidate_capture(Error why);

  // Streams, events and graphs, for finding leaks.
  [[nodiscard]] std::size_t live_handles() const {
    return streams_.size() + events_.size() + graphs_.size();
  }

 private:
  struct Stream {
    std::deque<Operation> operations;
    std::optional<Error> error;
  };

  [[nodiscard]] bool may_wait() const { return capture_ == nullptr && !running_; }
  [[nodiscard]] Status check_may_wait() const;
  [[nodiscard]] Status check(EventId event) const;
  [[nodiscard]] Status check_enqueue(StreamId stream) const;
  [[nodiscard]] Status drain_queued();
  void push(StreamId stream, Operation operation);
  // Runs at most one operation of each stream, and says whether any was done.
  bool step();

  const FaultSource& faults_;
  std::uint64_t handles_ = 0;
  std::uint64_t queued_ = 0;
  bool running_ = false;
  std::map<StreamId, Stream> streams_;
  // Null until the event is recorded outside a capture.
  std::map<EventId, std::shared_ptr<Fence>> events_;
  std::map<CapturedGraphId, std::shared_ptr<const Capture>> graphs_;
  std::unique_ptr<Capture> capture_;
};

}  // namespace lockstep
