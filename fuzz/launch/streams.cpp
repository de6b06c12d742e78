// A session's calls on streams, events and captures.
#include <algorithm>

#include "fuzz/launch/session.h"

namespace lockstep::fuzz {
namespace {

Expected valid_if(bool valid) { return Expected().refused_if(!valid, LOCKSTEP_INVALID_ARGUMENT); }

}  // namespace

Expected LaunchSession::on_stream(lockstep_stream stream) const {
  return valid_if(streams_.contains(stream));
}

void LaunchSession::create_stream() {
  lockstep_stream stream = 0;
  lockstep_stream* const result = rarely(4) ? nullptr : &stream;
  if (call_device("stream_create", valid_if(result != nullptr), Waits::kNo,
                  [&](auto* device) { return lockstep_stream_create(device, result); })) {
    adopt(stream);
    streams_.insert(stream);
  }
}

void LaunchSession::destroy_stream(lockstep_stream stream) {
  if (call_device("stream_destroy", on_stream(stream), Waits::kForAll,
                  [&](auto* device) { return lockstep_stream_destroy(device, stream); })) {
    streams_.erase(stream);
  }
}

void LaunchSession::synchronize(lockstep_stream stream, Expected expected) {
  expected.refused_if(!streams_.contains(stream), LOCKSTEP_INVALID_ARGUMENT);
  if (call_device("synchronize", expected, Waits::kForSome,
                  [&](auto* device) { return lockstep_stream_synchronize(device, stream); })) {
    timeline_.synchronized(stream);
  }
}

void LaunchSession::create_event() {
  lockstep_event event = 0;
  lockstep_event* const result = rarely(4) ? nullptr : &event;
  if (call_device("event_create", valid_if(result != nullptr), Waits::kNo,
                  [&](auto* device) { return lockstep_event_create(device, result); })) {
    adopt(event);
    events_[event] = {};
  }
}

void LaunchSession::destroy_event(lockstep_event event) {
  if (call_device("event_destroy", valid_if(events_.contains(event)), Waits::kNo,
                  [&](auto* device) { return lockstep_event_destroy(device, event); })) {
    events_.erase(event);
  }
}

void LaunchSession::record(lockstep_event event, lockstep_stream stream) {
  const bool leaves_capture = capture_ && capture_->has_recorded(event) && !is_captured(stream);
  const Expected expected = on_stream(stream)
                                .refused_if(!events_.contains(event), LOCKSTEP_INVALID_ARGUMENT)
                                .refused_if(leaves_capture, LOCKSTEP_ILLEGAL_IN_CAPTURE);
  if (!call_device("record", expected, Waits::kNo,
                   [&](auto* device) { return lockstep_event_record(device, event, stream); })) {
    return;
  }
  if (is_captured(stream)) {
    capture_->record(event, stream);
  } else {
    events_[event] = timeline_.end_of(stream);
  }
}

void LaunchSession::wait(lockstep_stream stream, lockstep_event event) {
  const bool joins = capture_ && capture_->has_recorded(event);
  const Expected expected =
      on_stream(stream)
          .refused_if(!events_.contains(event), LOCKSTEP_INVALID_ARGUMENT)
          .refused_if(is_captured(stream) && !joins, LOCKSTEP_ILLEGAL_IN_CAPTURE);
  if (call_device("wait", expected, Waits::kNo,
                  [&](auto* device) { return lockstep_stream_wait(device, stream, event); }) &&
      joins) {
    capture_->wait(stream, event);
  }
}

void LaunchSession::query(lockstep_event event) {
  const bool live = events_.contains(event);
  int reached = -1;
  bool may_be_reached = false;
  const auto entry = [&](lockstep_device* device) {
    may_be_reached = live && !timeline_.surely_pending(events_[event]);
    return lockstep_event_query(device, event, &reached);
  };
  if (!call_device("query", valid_if(live), Waits::kForSome, entry)) return;
  require(reached == 0 ? !timeline_.surely_reached(events_[event]) : may_be_reached,
          "a query is wrong about its event");
}

void LaunchSession::begin_capture(lockstep_stream stream) {
  if (call_device("capture_begin",
                  on_stream(stream).refused_if(capture_.has_value(), LOCKSTEP_ILLEGAL_IN_CAPTURE),
                  Waits::kNo,
                  [&](auto* device) { return lockstep_capture_begin(device, stream); })) {
    capture_.emplace(stream);
  }
}

void LaunchSession::end_capture(lockstep_stream stream) {
  const bool ends = capture_ && capture_->origin() == stream;
  Expected expected = on_stream(stream).refused_if(!ends, LOCKSTEP_INVALID_STATE);
  if (ends) {
    expected.refused_if(!capture_->is_complete(), LOCKSTEP_ILLEGAL_IN_CAPTURE)
        .refused_if(capture_->spoiled_by() != LOCKSTEP_OK, capture_->spoiled_by());
  }
  lockstep_graph graph = 0;
  if (call("capture_end", expected, Waits::kNo,
           [&](auto* device) { return lockstep_capture_end(device, stream, &graph); })) {
    adopt(graph);
    graphs_[graph] = capture_->launches();
  }
  if (ends) capture_.reset();
}

void LaunchSession::replay(lockstep_graph graph, lockstep_stream stream) {
  const bool live = graphs_.contains(graph);
  if (live && !is_captured(stream) &&
      std::ranges::any_of(graphs_[graph], &LaunchModel::is_doomed)) {
    if (capture_) return;
    drain();
  }
  const Expected expected = on_stream(stream)
                                .refused_if(!live, LOCKSTEP_INVALID_ARGUMENT)
                                .refused_if(is_captured(stream), LOCKSTEP_ILLEGAL_IN_CAPTURE);
  if (call_device("graph_launch", expected, Waits::kNo,
                  [&](auto* device) { return lockstep_graph_launch(device, graph, stream); })) {
    if (tally_ != nullptr && !graphs_[graph].empty()) ++(*tally_)["graph_launch: with launches"];
    account_for(graphs_[graph], stream);
  }
}

void LaunchSession::destroy_graph(lockstep_graph graph) {
  if (call_device("graph_destroy", valid_if(graphs_.contains(graph)), Waits::kNo,
                  [&](auto* device) { return lockstep_graph_destroy(device, graph); })) {
    graphs_.erase(graph);
  }
}

void LaunchSession::account_for(std::span<const LaunchModel> launches, lockstep_stream stream) {
  Expected expected;
  for (const LaunchModel& launch : launches) launch.run(expected);
  if (expected.allows(LOCKSTEP_OK)) return;
  const bool was_careful = std::exchange(careful_, true);
  synchronize(stream, expected);
  careful_ = was_careful;
}

}  // namespace lockstep::fuzz
