#include "conformance/check/portability.h"

#include <fmt/core.h>

#include "conformance/check/race_findings.h"
#include "conformance/check/reference_limits.h"
#include "conformance/check/reference_order.h"

namespace lockstep::conformance {
namespace {

const char* why_unordered(const Race& race, const FlatGraph& graph) {
  const Access earlier = graph.use(race.earlier.task, race.earlier.arg).access;
  const Access later = graph.use(race.later.task, race.later.arg).access;
  if (graph.is_predicate_operand(race.later.task, race.later.arg))
    return "a predicate's operand gives no edge";
  if (!writes(earlier)) return "a write does not wait for earlier reads";
  if (is_loose(graph, race.earlier.task, race.earlier.arg))
    return "nothing waits for a write that is in a manual scope or marked no_dep";
  if (later == Access::kWrite)
    return "an output (OUTPUT_EXISTING) does not wait for earlier writes";
  return "the edges that order them here are not inferred";
}

void report_launches(Subject& subject, Findings& findings) {
  for (const Arch* other : architectures()) {
    if (other->clusters >= subject.worker().arch().clusters) continue;
    const auto built = subject.build_elsewhere(*other, /*caches=*/true);
    if (built || built.error().code != ErrorCode::kSyncStartTooWide) continue;
    findings.add(std::string(codes::kPortableLaunch).append(other->name), {}, [&] {
      Finding finding = Finding::of(built.error());
      for (FindingAccess& access : finding.accesses) findings.place(access);
      finding.code = codes::kPortableLaunch;
      finding.severity = Severity::kWarning;
      finding.remedy = "take the number of blocks from cluster_count() or vector_core_count()";
      return finding;
    });
  }
}

}  // namespace

void report_portability(Subject& subject, const FlatGraph& graph, Races& races,
                        Findings& findings) {
  const std::vector<std::vector<std::uint32_t>> producers =
      reference_producers(graph, subject.options().call_arguments);
  const Order order(graph, [&](std::uint32_t task) { return std::span(producers[task]); });
  for (const Race& race : races.find(order)) {
    Finding finding = finding_for(race, codes::kPortableOrder, Severity::kWarning, graph, findings);
    finding.message = fmt::format("on the reference runtime {}: there, {}", finding.message,
                                  why_unordered(race, graph));
    finding.remedy = edge_remedy(race, graph, findings);
    findings.add(finding.code, {race.earlier, race.later}, [&] { return finding; }, race.count);
  }
  for (const Race& race : races.find_shared_lines()) {
    Finding finding =
        finding_for(race, codes::kPortableCacheLine, Severity::kWarning, graph, findings);
    finding.message = fmt::format(
        "{} and {} may write one 64-byte line of {} at once, which loses data on hardware",
        findings.title(race.earlier.task), findings.title(race.later.task),
        findings.tensor_name(race.tensor));
    finding.remedy =
        "divide the tensor at multiples of 64 bytes, or " + edge_remedy(race, graph, findings);
    findings.add(finding.code, {race.earlier, race.later}, [&] { return finding; }, race.count);
  }
  report_reference_limits(graph, producers, subject.is_streamed(), findings);
  report_launches(subject, findings);
}

}  // namespace lockstep::conformance
