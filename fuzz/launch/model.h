// What kernel mode must do, in terms plain enough to check by eye. It shares no code with it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "runtime/c/lockstep.h"

namespace lockstep::fuzz {

// The statuses that a call may give. Where several refusals apply, any of them will do.
class Expected {
 public:
  Expected& refused_if(bool applies, lockstep_status status) {
    may_succeed_ = may_succeed_ && !applies;
    return perhaps_refused_if(applies, status);
  }
  Expected& perhaps_refused_if(bool applies, lockstep_status status) {
    if (applies) refusals_.insert(status);
    return *this;
  }
  [[nodiscard]] bool allows(lockstep_status status) const {
    return status == LOCKSTEP_OK ? may_succeed_ : refusals_.contains(status);
  }

 private:
  bool may_succeed_ = true;
  std::set<lockstep_status> refusals_;
};

// How far enqueued work has got. None runs until the host waits, and a wait for one stream may or
// may not move the others on.
class Timeline {
 public:
  // The default one has always been reached.
  struct Point {
    lockstep_stream stream = 0;
    std::uint32_t time = 0;
  };

  [[nodiscard]] Point end_of(lockstep_stream stream) { return {stream, ++now_}; }
  void perhaps_waited() { latest_wait_ = now_; }
  void synchronized(lockstep_stream stream) { synchronized_[stream] = latest_wait_ = now_; }
  void drained() { drained_ = latest_wait_ = now_; }

  [[nodiscard]] bool surely_reached(Point point) {
    return point.time <= drained_ || point.time <= synchronized_[point.stream];
  }
  [[nodiscard]] bool surely_pending(Point point) const { return point.time > latest_wait_; }

 private:
  std::uint32_t now_ = 0;
  std::uint32_t latest_wait_ = 0;
  std::uint32_t drained_ = 0;
  std::map<lockstep_stream, std::uint32_t> synchronized_;
};

using Elements = std::array<std::uint32_t, 4>;

struct TensorModel {
  std::uint64_t address = 0;
  bool live = false;
  // Once all enqueued work has run. Empty until it is written.
  std::optional<Elements> elements;
};

struct ContextModel {
  // Null once it is destroyed.
  lockstep_context* handle = nullptr;
  int state = LOCKSTEP_CONTEXT_NEW;
  // Until it is closed, or a launch fails on the device.
  bool can_run = false;
  // Each callable's factor, and the largest that the slot has room for.
  std::vector<std::uint32_t> callables;
  std::uint32_t largest_factor = 0;
  std::optional<lockstep_stream> last_stream;
  Timeline::Point last_launch;
};

// total += factor * step. No launch writes a step, so their order does not matter.
struct LaunchModel {
  ContextModel* context;
  std::uint32_t factor;
  TensorModel* total;
  TensorModel* step;

  [[nodiscard]] bool is_doomed() const;
  // Does what the device does, and adds to what synchronizing must then give.
  void run(Expected& expected) const;
  void fail() const;
};

// A capture is complete if all its operations lead to the end of its first stream.
class CaptureModel {
 public:
  explicit CaptureModel(lockstep_stream origin) : origin_(origin) { past_of_stream_[origin]; }

  [[nodiscard]] lockstep_stream origin() const { return origin_; }
  [[nodiscard]] bool includes(lockstep_stream stream) const {
    return past_of_stream_.contains(stream);
  }
  [[nodiscard]] bool has_recorded(lockstep_event event) const {
    return past_of_event_.contains(event);
  }
  [[nodiscard]] bool is_complete() const {
    return past_of_stream_.at(origin_).size() == operations_;
  }
  [[nodiscard]] const std::vector<LaunchModel>& launches() const { return launches_; }
  [[nodiscard]] lockstep_status spoiled_by() const { return spoiled_by_; }

  void record(lockstep_event event, lockstep_stream stream);
  void wait(lockstep_stream stream, lockstep_event event);
  void launch(const LaunchModel& launch, lockstep_stream stream);
  void spoil(lockstep_status status) { spoiled_by_ = status; }

 private:
  // The numbers of the operations that lead to a place.
  using Past = std::set<std::uint32_t>;

  Past& append(lockstep_stream stream);

  lockstep_stream origin_;
  std::uint32_t operations_ = 0;
  std::map<lockstep_stream, Past> past_of_stream_;
  std::map<lockstep_event, Past> past_of_event_;
  std::vector<LaunchModel> launches_;
  lockstep_status spoiled_by_ = LOCKSTEP_OK;
};

}  // namespace lockstep::fuzz
