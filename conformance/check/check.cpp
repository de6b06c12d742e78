#include "conformance/check/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ostream>

#include "conformance/check/graph_bodies.h"
#include "conformance/check/kernel_findings.h"
#include "conformance/check/portability.h"
#include "conformance/check/race_findings.h"

namespace lockstep::conformance {
namespace {

// Without a graph, only a task of the top level can be found in the source.
Finding refusal(const Error& error, const CheckOptions& options) {
  Finding finding = Finding::of(error);
  for (FindingAccess& access : finding.accesses) {
    if (!options.locate) continue;
    if (SourceLine source = options.locate(nullptr, access.path.front()); source.line != 0)
      access.source = std::move(source);
  }
  return finding;
}

bool is_safe_unguarded(const Observations& seen) {
  return std::ranges::none_of(seen.incidents, [](const Incident& incident) {
    return incident.kind == Incident::Kind::kStrayWrite ||
           incident.kind == Incident::Kind::kStrayRead;
  });
}

// Fails with what kept the program from having a graph.
Status examine(Subject& subject, CheckReport& report) {
  const CheckOptions& options = subject.options();
  std::optional<std::pair<Status, Observations>> watched;
  if (!subject.is_streamed()) {
    Result<std::shared_ptr<const HostBuild>> build = subject.build();
    LOCKSTEP_TRY(build);
    report.build = std::move(*build);
  } else {
    // Loose declarations are followed through the graph, so that has to come first.
    if (options.declarations == Declarations::kExact) watched = subject.watch(nullptr, {});
    const Status ran =
        watched ? watched->first : subject.run(subject.first_seed(), options.run.kernel_wrapper);
    report.build = subject.streamed_graph();
    if (report.build == nullptr) return ran;
  }
  const FlatGraph graph(*report.build);
  if (!watched) watched = subject.watch(&graph, {});
  if (watched->second.missed_a_write) watched = subject.watch(&graph, {.thorough = true});
  const auto& [ran, seen] = *watched;

  Findings findings(graph, options);
  report_kernels(seen, ran.has_value(), graph, options, findings);
  Races races(subject, graph, seen, ran.has_value(), findings);
  report_races(races.find(), is_safe_unguarded(seen), subject, graph, findings);
  report_unstable_graphs(subject, graph, findings);
  if (options.portable) report_portability(subject, graph, races, findings);
  report.findings = findings.take();
  if (!ran) {
    Finding& failure = report.findings.emplace_back(Finding::of(ran.error()));
    for (FindingAccess& access : failure.accesses) findings.place(access);
  }
  return {};
}

}  // namespace

bool CheckReport::ok() const {
  return std::ranges::all_of(
      findings, [](const Finding& finding) { return finding.severity == Severity::kNote; });
}

std::string to_string(const CheckReport& report) {
  if (report.findings.empty()) return "no findings\n";
  std::string text;
  for (const Finding& finding : report.findings) text += to_string(finding);
  std::string counts;
  for (const Severity severity : {Severity::kError, Severity::kWarning, Severity::kNote}) {
    const auto count = std::ranges::count(report.findings, severity, &Finding::severity);
    if (count == 0) continue;
    counts += fmt::format("{}{} {}{}", counts.empty() ? "" : ", ", count, name_of(severity),
                          count == 1 ? "" : "s");
  }
  return text + counts + '\n';
}

std::ostream& operator<<(std::ostream& stream, const CheckReport& report) {
  return stream << '\n' << to_string(report);
}

std::ostream& operator<<(std::ostream& stream, NoFindings /*none*/) {
  return stream << "no findings";
}

CheckReport check(Worker& worker, const RunArgs& args, const Orchestrate& orchestrate,
                  const CheckOptions& options) {
  CheckReport report;
  const Status examined = or_out_of_memory([&]() -> Status {
    Subject subject(worker, orchestrate, options);
    LOCKSTEP_TRY(subject.copy_arguments(args));
    return examine(subject, report);
  });
  if (!examined) report.findings.push_back(refusal(examined.error(), options));
  if (options.more_findings) options.more_findings(report.build.get(), report.findings);
  std::multimap<Severity, Finding> sorted;
  for (Finding& finding : report.findings) sorted.emplace(finding.severity, std::move(finding));
  report.findings.clear();
  for (auto& [severity, finding] : sorted) report.findings.push_back(std::move(finding));
  return report;
}

}  // namespace lockstep::conformance
