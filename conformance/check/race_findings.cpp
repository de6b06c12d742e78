#include "conformance/check/race_findings.h"

#include <fmt/core.h>

#include "conformance/check/seed_search.h"

namespace lockstep::conformance {
namespace {

const char* verb_of(const std::string& role) {
  if (role == "read" || role == "predicate") return "reads";
  return role == "reduction" ? "adds to" : "writes";
}

}  // namespace

Finding finding_for(const Race& race, std::string_view code, Severity severity,
                    const FlatGraph& graph, const Findings& findings) {
  const FindingAccess earlier = findings.access(role_of(graph, race.earlier), race.earlier);
  const FindingAccess later = findings.access(role_of(graph, race.later), race.later);
  return {.code = std::string(code),
          .severity = severity,
          .message = fmt::format("{} {} {} and does not wait for {}, which {} it",
                                 findings.title(later.task), verb_of(later.role),
                                 findings.tensor_name(race.tensor), findings.title(earlier.task),
                                 verb_of(earlier.role)),
          .accesses = {earlier, later},
          .elements = findings.elements(race.tensor, race.elements)};
}

std::string edge_remedy(const Race& race, const FlatGraph& graph, const Findings& findings) {
  std::uint32_t first = race.earlier.task;
  std::uint32_t second = race.later.task;
  // A frame comes after those that it is called from.
  while (graph.task(first).frame != graph.task(second).frame) {
    std::uint32_t& inner = graph.task(first).frame > graph.task(second).frame ? first : second;
    inner = graph.frame_of(inner).call;
  }
  return fmt::format("make {} wait for {} with `after`", findings.title(second),
                     findings.title(first));
}

void report_races(std::span<const Race> races, bool search_seeds, Subject& subject,
                  const FlatGraph& graph, Findings& findings) {
  std::vector<Overtaking> searched;
  for (const Race& race : races) searched.push_back({race.earlier.task, race.later.task});
  if (search_seeds) search_for_seeds(subject, graph, searched);
  for (std::size_t index = 0; index < races.size(); ++index) {
    const Race& race = races[index];
    Finding finding = finding_for(race, codes::kRace, Severity::kError, graph, findings);
    finding.remedy = edge_remedy(race, graph, findings) +
                     ", take it out of its manual scope or drop its `no_dep`, or give the two "
                     "separate elements";
    finding.seed = searched[index].seed;
    finding.seed_changes_results = searched[index].changes_results;
    findings.add(codes::kRace, {race.earlier, race.later}, [&] { return finding; }, race.count);
  }
}

}  // namespace lockstep::conformance
