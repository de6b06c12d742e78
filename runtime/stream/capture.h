#pragma once

#include <map>
#include <vector>

#include "runtime/stream/operation.h"

namespace lockstep {

// Stream operations that were recorded in place of being run. A capture starts on one stream, and
// spreads to each stream that waits for an event recorded in it.
class Capture {
 public:
  explicit Capture(StreamId origin) { lanes_.push_back({origin}); }

  [[nodiscard]] StreamId origin() const { return lanes_.front().stream; }
  [[nodiscard]] bool includes(StreamId stream) const;
  [[nodiscard]] bool has_recorded(EventId event) const { return marks_.contains(event); }

  // For a stream that it includes.
  void add_work(StreamId stream, StreamWork work);
  void record(EventId event, StreamId stream);
  // For an event that it has recorded, and any stream.
  void wait(StreamId stream, EventId event);

  // Makes check_complete() fail with this.
  void invalidate(Error why) {
    if (!invalid_) invalid_ = std::move(why);
  }
  // Whether it is valid, and all that was captured leads back to the origin.
  [[nodiscard]] Status check_complete() const;

  // Runs a complete capture from start to end.
  [[nodiscard]] Status replay() const;

 private:
  // Per lane, how many of its operations lead here.
  using Clock = std::vector<std::size_t>;

  struct Lane {
    StreamId stream;
    std::vector<Operation> operations;
    Clock seen;
  };
  struct Mark {
    std::shared_ptr<Fence> fence;
    Clock seen;
  };

  Lane& append(StreamId stream, Operation operation);

  std::vector<Lane> lanes_;
  std::map<EventId, Mark> marks_;
  std::optional<Error> invalid_;
};

}  // namespace lockstep
