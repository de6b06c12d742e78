#include "conformance/diagnose/chrome_trace.h"

#include <fmt/core.h>

#include <deque>
#include <unordered_map>

#include "conformance/diagnose/piece_writer.h"
#include "conformance/diagnose/swimlanes.h"
#include "conformance/diagnose/timing.h"
#include "conformance/text/json_text.h"
#include "props/program/json.h"

namespace lockstep::conformance {
namespace {

// Viewers treat thread 0 as the idle thread, so a core's is its id plus one, and the other lanes
// count from here.
constexpr std::uint32_t kFirstOtherThread = 1000;

struct Track {
  std::uint32_t process;
  std::uint32_t thread;
};

// Where and when a span starts, as the members of an event. The span and each of its arrows repeat
// them, so they are printed once.
class Place {
 public:
  Place() = default;
  Place(Track track, std::uint64_t ns) {
    const char* end = print_parts(text_.data(), R"(,"pid":)", track.process, R"(,"tid":)",
                                  track.thread, R"(,"ts":)", TimeNs{ns});
    size_ = static_cast<std::uint8_t>(end - text_.data());
  }

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::string_view text() const { return {text_.data(), size_}; }

 private:
  // Enough for any thread and time, since a process is one digit.
  std::array<char, 63> text_;
  std::uint8_t size_ = 0;
};

// Users' names as JSON strings. A run repeats a few, so each is escaped once.
class Quoter {
 public:
  std::string_view operator()(std::string_view name) {
    if (last_ == nullptr || last_->first != name) {
      auto found = quoted_.find(name);
      if (found == quoted_.end()) {
        found = quoted_.emplace(names_.emplace_back(name), props::json_string(name)).first;
      }
      last_ = &*found;
    }
    return last_->second;
  }

 private:
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, std::string> quoted_;
  const std::pair<const std::string_view, std::string>* last_ = nullptr;
};

std::uint32_t process_of(LaneGroup group) { return 3 - std::to_underlying(group); }

// Every event but the first starts with its separator.
class TraceWriter {
 public:
  TraceWriter(const RunRecord& record, PieceWriter& out)
      : record_(record),
        graph_(record.graph),
        out_(out),
        calls_(graph_.tasks.size(), kNoIndex),
        anchors_(record.blocks.size()) {}

  void write_events() {
    name_process(LaneGroup::kCores, "Cores");
    std::uint32_t next_thread = kFirstOtherThread;
    LaneGroup named = LaneGroup::kCores;
    for (const Swimlane& lane : swimlanes(record_)) {
      if (lane.group == LaneGroup::kCores) {
        const CoreId core = record_.blocks[lane.spans.front().detail].core;
        add_lane(lane, {process_of(lane.group), std::to_underlying(core) + 1});
        continue;
      }
      if (std::exchange(named, lane.group) != lane.group) {
        out_.write(",");
        name_process(lane.group, lane.group == LaneGroup::kGraphs ? "Graph Execution" : "Control");
      }
      add_lane(lane, {process_of(lane.group), next_thread++});
    }
    add_arrows();
  }

 private:
  void add_name(std::string_view of_what, Track track, std::string_view name) {
    out_.write("\n", R"({"ph":"M","name":")", of_what, R"(","pid":)", track.process, R"(,"tid":)",
               track.thread, R"(,"args":{"name":)", quote_(name), "}}");
  }

  void name_process(LaneGroup group, std::string_view name) {
    const std::string clock =
        record_.seed ? fmt::format("simulated time, seed {}", *record_.seed) : "host time";
    add_name("process_name", {process_of(group), 0},
             fmt::format("{} ({} simulator, {})", name, record_.arch->name, clock));
  }

  void add_details(const Span& span, LaneGroup group) {
    if (span.task == kNoIndex) return out_.write(R"("amount":)", span.detail);
    const GraphTask& task = graph_.tasks[span.task];
    if (task.call == kNoIndex) {
      out_.write(R"("id":)", span.task, R"(,"task":)", task.number);
    } else {
      out_.write(R"("id":)", span.task, R"(,"graph":)", quote_(graph_.tasks[task.call].graph),
                 R"(,"node":)", task.number, R"(,"path":")", path_text(graph_.path_of(span.task)),
                 "\"");
    }
    if (group == LaneGroup::kCores) {
      const BlockEvent& block = record_.blocks[span.detail];
      out_.write(R"(,"kernel":)", quote_(kernel_of(block)), R"(,"block":)", block.block);
    }
  }

  [[nodiscard]] const std::string& kernel_of(const BlockEvent& block) const {
    return graph_.tasks[block.task].kernels[std::to_underlying(block.lane)];
  }

  [[nodiscard]] std::string_view quoted_name(const Span& span, LaneGroup group) {
    if (span.task == kNoIndex) return quote_(span.what);
    const GraphTask& task = graph_.tasks[span.task];
    if (group == LaneGroup::kCores) {
      return quote_(task.name.empty() ? kernel_of(record_.blocks[span.detail]) : task.name);
    }
    const std::string title = task.title();
    const bool says_all = group == LaneGroup::kGraphs || title == span.what;
    return quote_(says_all ? title : fmt::format("{}: {}", span.what, title));
  }

  void add_lane(const Swimlane& lane, Track track) {
    out_.write(",");
    add_name("thread_name", track, lane.name);
    for (const Span& span : lane.spans) {
      const Place place(track, span.start_ns);
      const std::string_view name = quoted_name(span, lane.group);
      if (span.task != kNoIndex && !span.what.empty()) {
        out_.write(",\n", R"({"ph":"i","name":)", name, place.text(), R"(,"s":"t","args":{)");
      } else {
        out_.write(",\n", R"({"ph":"X","name":)", name, place.text(), R"(,"dur":)",
                   TimeNs{span.end_ns - span.start_ns}, R"(,"args":{)");
      }
      add_details(span, lane.group);
      out_.write("}}");

      // An arrow cannot hold on to a span without length.
      if (span.end_ns == span.start_ns) continue;
      if (lane.group == LaneGroup::kCores) anchors_[span.detail] = place;
      if (lane.group == LaneGroup::kGraphs) {
        calls_[span.task] = size32(anchors_);
        anchors_.push_back(place);
      }
    }
  }

  // From the last block behind each edge to the consumer's first block, or its call's span.
  void add_arrows() {
    const std::vector<TaskTiming> timings = task_timings(record_);
    const auto is_anchor = [&](std::uint32_t at) {
      return at != kNoIndex && !anchors_[at].empty();
    };
    std::uint64_t arrows = 0;
    for (std::uint32_t task = 0; task < graph_.tasks.size(); ++task) {
      const std::uint32_t to = calls_[task] != kNoIndex ? calls_[task] : timings[task].first_block;
      if (!is_anchor(to)) continue;
      for (const GraphEdge& edge : graph_.tasks[task].edges) {
        const std::uint32_t last = timings[edge.producer].last;
        if (last == kNoIndex || !is_anchor(timings[last].last_block)) continue;
        std::array<char, 96> text;
        const std::string_view common(
            text.data(),
            print_parts(text.data(), R"(,"name":")", name_of(edge.reasons.front().cause),
                        R"(","cat":"dependency","id":)", ++arrows));
        out_.write(",\n", R"({"ph":"s")", common, anchors_[timings[last].last_block].text(), "},\n",
                   R"({"ph":"f")", common, anchors_[to].text(), R"(,"bp":"e"})");
      }
    }
  }

  const RunRecord& record_;
  const TaskGraph& graph_;
  PieceWriter& out_;
  Quoter quote_;
  // By task: a call's anchor.
  std::vector<std::uint32_t> calls_;
  // The blocks', then the calls'.
  std::vector<Place> anchors_;
};

}  // namespace

void write_chrome_trace(const RunRecord& record, const props::TextSink& sink) {
  JsonObject about;
  about.text("arch", record.arch->name).text("runtime", record.runtime_name());
  about.text("clock", record.clock());
  if (!record.verdict) about.text("error", to_string(record.verdict.error()));
  PieceWriter out(sink);
  out.write(R"({"displayTimeUnit": "ns", "otherData": )", about.str(), R"(, "traceEvents": [)");
  TraceWriter(record, out).write_events();
  out.write("\n]}\n");
  out.flush();
}

std::string chrome_trace(const RunRecord& record) {
  std::string text;
  write_chrome_trace(record, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace lockstep::conformance
