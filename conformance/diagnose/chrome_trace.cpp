#include "conformance/diagnose/chrome_trace.h"

#include <fmt/core.h>

#include "conformance/diagnose/swimlanes.h"
#include "conformance/diagnose/timing.h"
#include "conformance/text/json_text.h"
#include "props/program/json.h"

namespace lockstep::conformance {
namespace {

using props::json_string;

// Viewers treat thread 0 as the idle thread, so a core's is its id plus one, and the other lanes
// count from here.
constexpr std::uint32_t kFirstOtherThread = 1000;

struct Track {
  std::uint32_t process;
  std::uint32_t thread;
};

// The start of a span that an arrow can hold on to.
struct Anchor {
  Track track;
  std::uint64_t time_ns;
};

std::uint32_t process_of(LaneGroup group) { return 3 - std::to_underlying(group); }

std::string microseconds(std::uint64_t ns) { return fmt::format("{}.{:03}", ns / 1000, ns % 1000); }

class TraceWriter {
 public:
  explicit TraceWriter(const RunRecord& record)
      : record_(record), graph_(record.graph), calls_(graph_.tasks.size()) {
    name_process(LaneGroup::kCores, "Cores");
    std::uint32_t next_thread = kFirstOtherThread;
    LaneGroup named = LaneGroup::kCores;
    for (const Swimlane& lane : swimlanes(record)) {
      if (lane.group == LaneGroup::kCores) {
        add_lane(lane, track_of(record.blocks[lane.spans.front().detail]));
        continue;
      }
      if (std::exchange(named, lane.group) != lane.group) {
        name_process(lane.group, lane.group == LaneGroup::kGraphs ? "Graph Execution" : "Control");
      }
      add_lane(lane, {process_of(lane.group), next_thread++});
    }
    add_arrows();
  }

  [[nodiscard]] std::span<const std::string> events() const { return events_; }

 private:
  static Track track_of(const BlockEvent& block) {
    return {process_of(LaneGroup::kCores), std::to_underlying(block.core) + 1};
  }

  void add(char phase, std::string_view name, Track track, std::string_view members) {
    events_.push_back(fmt::format(R"({{"ph": "{}", "name": {}, "pid": {}, "tid": {}, {}}})", phase,
                                  json_string(name), track.process, track.thread, members));
  }

  void add_name(std::string_view of_what, Track track, std::string_view name) {
    add('M', of_what, track, fmt::format(R"("args": {{"name": {}}})", json_string(name)));
  }

  void name_process(LaneGroup group, std::string_view name) {
    const std::string clock =
        record_.seed ? fmt::format("simulated time, seed {}", *record_.seed) : "host time";
    add_name("process_name", {process_of(group), 0},
             fmt::format("{} ({} simulator, {})", name, record_.arch->name, clock));
  }

  [[nodiscard]] std::string details_of(const Span& span, LaneGroup group) const {
    if (span.task == kNoIndex) return fmt::format(R"("amount": {})", span.detail);
    const GraphTask& task = graph_.tasks[span.task];
    std::string details = task.call == kNoIndex
                              ? fmt::format(R"("id": {}, "task": {})", span.task, task.number)
                              : fmt::format(R"("id": {}, "graph": {}, "node": {}, "path": "{}")",
                                            span.task, json_string(graph_.tasks[task.call].graph),
                                            task.number, path_text(graph_.path_of(span.task)));
    if (group == LaneGroup::kCores) {
      const BlockEvent& block = record_.blocks[span.detail];
      details +=
          fmt::format(R"(, "kernel": {}, "block": {})", json_string(kernel_of(block)), block.block);
    }
    return details;
  }

  [[nodiscard]] const std::string& kernel_of(const BlockEvent& block) const {
    return graph_.tasks[block.task].kernels[std::to_underlying(block.lane)];
  }

  [[nodiscard]] std::string name_of(const Span& span, LaneGroup group) const {
    if (span.task == kNoIndex) return std::string(span.what);
    const GraphTask& task = graph_.tasks[span.task];
    if (group == LaneGroup::kGraphs) return task.title();
    if (group == LaneGroup::kCores) {
      return task.name.empty() ? kernel_of(record_.blocks[span.detail]) : task.name;
    }
    const std::string title = task.title();
    return title == span.what ? title : fmt::format("{}: {}", span.what, title);
  }

  void add_lane(const Swimlane& lane, Track track) {
    add_name("thread_name", track, lane.name);
    for (const Span& span : lane.spans) {
      const bool is_marker = span.task != kNoIndex && !span.what.empty();
      const std::string extent =
          is_marker ? R"("s": "t")" : R"("dur": )" + microseconds(span.end_ns - span.start_ns);
      add(is_marker ? 'i' : 'X', name_of(span, lane.group), track,
          fmt::format(R"("ts": {}, {}, "args": {{{}}})", microseconds(span.start_ns), extent,
                      details_of(span, lane.group)));
      if (lane.group == LaneGroup::kGraphs && span.end_ns > span.start_ns) {
        calls_[span.task] = {track, span.start_ns};
      }
    }
  }

  [[nodiscard]] std::optional<Anchor> anchor_of(std::uint32_t block) const {
    if (block == kNoIndex) return std::nullopt;
    const BlockEvent& event = record_.blocks[block];
    if (event.end_ns == event.start_ns) return std::nullopt;
    return Anchor{track_of(event), event.start_ns};
  }

  // From the last block behind each edge to the consumer's first block, or its call's span.
  void add_arrows() {
    const std::vector<TaskTiming> timings = task_timings(record_);
    std::uint64_t arrows = 0;
    for (std::uint32_t task = 0; task < graph_.tasks.size(); ++task) {
      const std::optional<Anchor> to =
          calls_[task] ? calls_[task] : anchor_of(timings[task].first_block);
      for (const GraphEdge& edge : graph_.tasks[task].edges) {
        const std::uint32_t last = timings[edge.producer].last;
        if (!to || last == kNoIndex) continue;
        const std::optional<Anchor> from = anchor_of(timings[last].last_block);
        if (!from) continue;
        const std::string_view cause = conformance::name_of(edge.reasons.front().cause);
        const std::string common = fmt::format(R"("cat": "dependency", "id": {})", ++arrows);
        add('s', cause, from->track,
            fmt::format(R"({}, "ts": {})", common, microseconds(from->time_ns)));
        add('f', cause, to->track,
            fmt::format(R"({}, "ts": {}, "bp": "e")", common, microseconds(to->time_ns)));
      }
    }
  }

  const RunRecord& record_;
  const TaskGraph& graph_;
  std::vector<std::optional<Anchor>> calls_;
  std::vector<std::string> events_;
};

}  // namespace

std::string chrome_trace(const RunRecord& record) {
  JsonObject about;
  about.text("arch", record.arch->name).text("runtime", record.runtime_name());
  about.text("clock", record.clock());
  if (!record.verdict) about.text("error", to_string(record.verdict.error()));
  return JsonObject()
      .text("displayTimeUnit", "ns")
      .json("otherData", about.str())
      .json("traceEvents", json_lines(TraceWriter(record).events()))
      .line();
}

}  // namespace lockstep::conformance
