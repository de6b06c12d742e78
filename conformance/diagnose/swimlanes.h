// A run as rows of spans, for the Chrome trace and the report page alike.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/diagnose/record.h"

namespace lockstep::conformance {

enum class LaneGroup : std::uint8_t { kControl, kGraphs, kCores };

struct Span {
  // For example "dispatch". Empty for a span that stands for its task: a block or a graph call.
  std::string_view what;
  // kNoIndex for a phase.
  std::uint32_t task;
  // For a phase its amount, and for a block its index in the record's blocks.
  std::uint32_t detail;
  std::uint64_t start_ns;
  std::uint64_t end_ns;
};

struct Swimlane {
  LaneGroup group;
  std::string name;
  // In order of time, and never overlapping.
  std::vector<Span> spans;
};

// Those that are not empty: the orchestrator, the resolver, the schedulers, markers for the tasks
// that used no core, as many rows as the graph calls need, and the cores.
[[nodiscard]] std::vector<Swimlane> swimlanes(const RunRecord& record);

}  // namespace lockstep::conformance
