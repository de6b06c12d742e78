#include "conformance/diagnose/statistics.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "conformance/diagnose/graph_text.h"
#include "conformance/diagnose/timing.h"
#include "conformance/text/json_text.h"
#include "props/program/json.h"

namespace lockstep::conformance {
namespace {

std::string size_json(const RingSize& size) {
  return fmt::format(R"({{"slots": {}, "heap_bytes": {}, "dependencies": {}}})", size.slots,
                     size.heap_bytes, size.dependencies);
}

std::uint32_t ring_of(const ScopeEvent& event) { return std::min(event.depth, kRings - 1); }

std::string rings_json(const RunRecord& record) {
  const bool streams = record.runtime == Runtime::kStreaming;
  std::vector<std::string> rings;
  rings.reserve(kRings);
  for (std::uint32_t ring = 0; ring < (streams ? kRings : 1); ++ring) {
    rings.push_back(JsonObject()
                        .json("size", streams ? size_json(record.ring_sizes[ring]) : "null")
                        .json("peak", size_json(record.rings.peak[ring]))
                        .json("needed", size_json(record.rings.needed[ring]))
                        .str());
  }
  return json_lines(rings);
}

// The scopes that were opened at one place and depth.
std::string sites_json(std::span<const ScopeEvent> events) {
  struct Site {
    std::uint32_t ring = 0;
    std::uint64_t opened = 0;
    std::uint32_t most_tasks = 0;
    RingSize most_in_use;
  };
  std::map<std::pair<std::uint32_t, std::string>, Site> sites;
  // By depth, the tasks before the scope that is open there.
  std::map<std::uint32_t, std::uint32_t> tasks_before;
  for (const ScopeEvent& event : events) {
    Site& site = sites[{event.depth, site_text(event.site)}];
    site.ring = ring_of(event);
    if (event.opens) {
      ++site.opened;
      tasks_before[event.depth] = event.tasks;
    }
    site.most_tasks = std::max(site.most_tasks, event.tasks - tasks_before[event.depth]);
    for (const auto part : {&RingSize::slots, &RingSize::heap_bytes, &RingSize::dependencies}) {
      site.most_in_use.*part = std::max(site.most_in_use.*part, event.in_use.*part);
    }
  }
  std::vector<std::string> items;
  for (const auto& [place, site] : sites) {
    JsonObject object;
    object.text("site", place.second).number("depth", place.first).number("ring", site.ring);
    object.number("opened", site.opened).number("most_tasks", site.most_tasks);
    items.push_back(object.json("most_in_use", size_json(site.most_in_use)).str());
  }
  return json_lines(items);
}

std::string events_json(std::span<const ScopeEvent> events) {
  std::vector<std::string> items;
  for (const ScopeEvent& event : events) {
    items.push_back(fmt::format(
        R"({{"opens": {}, "site": {}, "depth": {}, "ring": {}, "tasks": {}, "time_ns": {}, )"
        R"("in_use": {}}})",
        event.opens, props::json_string(site_text(event.site)), event.depth, ring_of(event),
        event.tasks, event.time_ns, size_json(event.in_use)));
  }
  return json_lines(items);
}

std::string path_json(const RunRecord& record) {
  std::vector<std::string> steps;
  for (const CriticalStep& step : critical_path(record)) {
    steps.push_back(fmt::format(R"({{"id": {}, "name": {}, "waiting_ns": {}, "running_ns": {}}})",
                                step.task,
                                props::json_string(record.graph.tasks[step.task].title()),
                                step.waiting_ns, step.running_ns));
  }
  return json_lines(steps);
}

}  // namespace

std::string statistics_json(const RunRecord& record) {
  return JsonObject()
      .number("version", 1)
      .text("arch", record.arch->name)
      .text("runtime", record.runtime_name())
      .text("clock", record.clock())
      .json("rings", rings_json(record))
      .json("scopes", sites_json(record.scopes))
      .json("scope_events", events_json(record.scopes))
      .json("critical_path", path_json(record))
      .line();
}

}  // namespace lockstep::conformance
