#include "conformance/diagnose/swimlanes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <queue>

#include "props/program/signature.h"

namespace lockstep::conformance {
namespace {

constexpr std::array<std::string_view, kPhases> kPhaseNames{
    "submit", "wait",          "complete", "dispatch",  "early_dispatch",
    "drain",  "graph_prepare", "resolve",  "async_poll"};

void sort_by_time(std::vector<Span>& spans) {
  std::ranges::sort(spans, {},
                    [](const Span& span) { return std::pair(span.start_ns, span.task); });
}

Swimlane phase_lane(std::string name, std::span<const PhaseEvent> events) {
  Swimlane lane{LaneGroup::kControl, std::move(name), {}};
  for (const PhaseEvent& event : events) {
    lane.spans.push_back({kPhaseNames[std::to_underlying(event.phase)], kNoIndex, event.amount,
                          event.start_ns, event.end_ns});
  }
  return lane;
}

Swimlane marker_lane(const RunRecord& record) {
  Swimlane lane{LaneGroup::kControl, "without a core", {}};
  for (const TaskEvent& event : record.activity.tasks) {
    const bool skipped = event.milestone == Milestone::kSkipped;
    if (!skipped && record.graph.tasks[event.task].kind != TaskKind::kDummy) continue;
    lane.spans.push_back(
        {skipped ? "predicated off" : "dummy", event.task, 0, event.time_ns, event.time_ns});
  }
  sort_by_time(lane.spans);
  return lane;
}

// A call that never completed lasts to the end of the run.
std::vector<Span> call_spans(const RunRecord& record) {
  std::uint64_t end_ns = 0;
  for (const BlockEvent& block : record.blocks) end_ns = std::max(end_ns, block.end_ns);
  std::vector<Span> spans;
  std::vector<std::uint32_t> span_of(record.graph.tasks.size(), kNoIndex);
  for (const TaskEvent& event : record.activity.tasks) {
    if (event.milestone != Milestone::kCallStarted) continue;
    span_of[event.task] = size32(spans);
    spans.push_back({"", event.task, 0, event.time_ns, std::max(end_ns, event.time_ns)});
  }
  for (const TaskEvent& event : record.activity.tasks) {
    if (event.milestone != Milestone::kCompleted || span_of[event.task] == kNoIndex) continue;
    spans[span_of[event.task]].end_ns = event.time_ns;
  }
  sort_by_time(spans);
  return spans;
}

// Each call takes the first row that is free.
void add_call_lanes(const RunRecord& record, std::vector<Swimlane>& lanes) {
  using Busy = std::pair<std::uint64_t, std::size_t>;
  std::priority_queue<Busy, std::vector<Busy>, std::greater<>> busy;
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> idle;
  const std::size_t first = lanes.size();
  for (const Span& span : call_spans(record)) {
    for (; !busy.empty() && busy.top().first <= span.start_ns; busy.pop()) {
      idle.push(busy.top().second);
    }
    if (idle.empty()) {
      idle.push(lanes.size());
      lanes.push_back(
          {LaneGroup::kGraphs, fmt::format("graph calls {}", lanes.size() - first), {}});
    }
    lanes[idle.top()].spans.push_back(span);
    busy.emplace(span.end_ns, idle.top());
    idle.pop();
  }
}

// For example "cluster 3 aiv0".
std::string core_name(CoreId core) {
  const std::uint32_t index = std::to_underlying(core);
  return fmt::format("cluster {} {}", index / kLanes, lane_name(props::kLanes[index % kLanes]));
}

}  // namespace

std::vector<Swimlane> swimlanes(const RunRecord& record) {
  const Activity& activity = record.activity;
  std::vector<Swimlane> lanes;
  lanes.push_back(phase_lane("orchestrator", activity.orchestrator));
  lanes.push_back(phase_lane("resolver", activity.resolver));
  for (std::size_t index = 0; index < activity.schedulers.size(); ++index) {
    lanes.push_back(phase_lane(fmt::format("scheduler {}", index), activity.schedulers[index]));
  }
  lanes.push_back(marker_lane(record));
  add_call_lanes(record, lanes);
  for (std::uint32_t index = 0; index < record.blocks.size(); ++index) {
    const BlockEvent& block = record.blocks[index];
    if (index == 0 || record.blocks[index - 1].core != block.core) {
      lanes.push_back({LaneGroup::kCores, core_name(block.core), {}});
    }
    lanes.back().spans.push_back({"", block.task, index, block.start_ns, block.end_ns});
  }
  std::erase_if(lanes, [](const Swimlane& lane) { return lane.spans.empty(); });
  return lanes;
}

}  // namespace lockstep::conformance
