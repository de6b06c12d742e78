#include "runtime/stream/capture.h"

#include <fmt/core.h>

#include <algorithm>

namespace lockstep {

bool Capture::includes(StreamId stream) const {
  return std::ranges::find(lanes_, stream, &Lane::stream) != lanes_.end();
}

Capture::Lane& Capture::append(StreamId stream, Operation operation) {
  if (!includes(stream)) lanes_.push_back({stream});
  const auto lane = std::ranges::find(lanes_, stream, &Lane::stream);
  lane->seen.resize(lanes_.size());
  lane->operations.push_back(std::move(operation));
  lane->seen[lane - lanes_.begin()] = lane->operations.size();
  return *lane;
}

void Capture::add_work(StreamId stream, StreamWork work) {
  append(stream, {.work = std::move(work)});
}

void Capture::record(EventId event, StreamId stream) {
  const auto fence = std::make_shared<Fence>();
  marks_.insert_or_assign(event, Mark{fence, append(stream, {.records = fence}).seen});
}

void Capture::wait(StreamId stream, EventId event) {
  const Mark& mark = marks_.at(event);
  Clock& seen = append(stream, {.awaits = mark.fence}).seen;
  for (std::size_t lane = 0; lane < mark.seen.size(); ++lane)
    seen[lane] = std::max(seen[lane], mark.seen[lane]);
}

Status Capture::check_complete() const {
  if (invalid_) return std::unexpected(*invalid_);
  const Clock& joined = lanes_.front().seen;
  for (std::size_t lane = 1; lane < lanes_.size(); ++lane) {
    if (lane < joined.size() && joined[lane] == lanes_[lane].operations.size()) continue;
    return fail(
        ErrorCode::kIllegalInCapture,
        fmt::format("stream {} joined the capture and was not joined back; record an event on "
                    "it and wait for that on the capturing stream",
                    std::to_underlying(lanes_[lane].stream)));
  }
  return {};
}

Status Capture::replay() const {
  struct Cursor {
    std::size_t next = 0;
    std::optional<Error> error;
  };
  std::vector<Cursor> cursors(lanes_.size());
  for (const Lane& lane : lanes_) {
    for (const Operation& operation : lane.operations) {
      if (operation.records != nullptr) *operation.records = Fence();
    }
  }
  for (bool moved = true; std::exchange(moved, false);) {
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      auto& [next, error] = cursors[lane];
      const std::vector<Operation>& operations = lanes_[lane].operations;
      for (; next < operations.size() && operations[next].step(error); ++next) moved = true;
    }
  }
  if (cursors.front().error) return std::unexpected(*cursors.front().error);
  if (cursors.front().next == lanes_.front().operations.size()) return {};
  return fail(ErrorCode::kDeadlock, "the streams of a captured graph wait for each other");
}

}  // namespace lockstep
