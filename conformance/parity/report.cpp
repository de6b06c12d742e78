#include "conformance/parity/report.h"

#include <fmt/core.h>

#include <algorithm>

namespace lockstep::conformance {

std::string_view name_of(CaseKind kind) {
  switch (kind) {
    case CaseKind::kScene: return "scene";
    case CaseKind::kExample: return "example";
    case CaseKind::kFile: return "file";
    case CaseKind::kGenerated: break;
  }
  return "generated";
}

void GateReport::add(GateReport part) {
  scenes += part.scenes;
  programs += part.programs;
  refused += part.refused;
  schedules += part.schedules;
  skipped += part.skipped;
  for (const auto& [name, count] : part.missing_features) missing_features[name] += count;
  for (const auto& [name, count] : part.excused) excused[name] += count;
  std::ranges::move(part.cases, std::back_inserter(cases));
  std::ranges::sort(cases, {}, &GateCase::position);
  generated.in_parity += part.generated.in_parity;
  generated.refused += part.generated.refused;
  generated.skipped += part.generated.skipped;
  generated.time += part.generated.time;
  stopped_early = stopped_early || part.stopped_early;
}

std::size_t GateReport::mismatches() const {
  return std::ranges::count_if(cases, [](const GateCase& one) { return one.mismatch.has_value(); });
}

std::vector<GateCase> GateReport::listed_cases() const {
  std::vector<GateCase> listed = cases;
  if (generated.in_parity + generated.skipped == 0) return listed;
  std::string agreement = fmt::format("{} in parity, of which all sides refuse {} alike",
                                      generated.in_parity, generated.refused);
  if (generated.skipped > 0) agreement += fmt::format("; {} skipped", generated.skipped);
  listed.push_back({.kind = CaseKind::kGenerated,
                    .name = generated.name,
                    .agreement = std::move(agreement),
                    .skipped = generated.in_parity == 0,
                    .time = generated.time});
  return listed;
}

}  // namespace lockstep::conformance
