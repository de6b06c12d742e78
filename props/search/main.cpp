// lockstep_search: the core of `lockstep search` without the rest of the command, so that ci/faults
// has little to build again for each fault.
#include <fmt/core.h>

#include "props/generate/generator.h"
#include "props/search/flags.h"
#include "props/search/search.h"

int main(int argc, char** argv) {
  namespace props = lockstep::props;
  props::SearchOptions options;
  props::SearchFlags flags{options.time.count(), options.seed, options.tasks, options.programs,
                           "findings"};
  if (const auto status = parse_search_flags(argc, argv, props::kMostUsualTasks, flags))
    return *status;
  options.time = props::Seconds(flags.seconds);
  options.seed = flags.seed;
  options.tasks = flags.tasks;
  options.programs = flags.programs;
  const lockstep::Result<props::SearchReport> report = search(options);
  if (!report) {
    fmt::print(stderr, "{}\n", to_string(report.error()));
    return 2;
  }
  if (!report->finding) {
    fmt::print("ok {} programs\n{}\n", report->programs, speed_text(*report));
    return 0;
  }
  const props::Finding& finding = *report->finding;
  fmt::print("FAILED {} after {:.3f} s, shrunk to {} tasks\n{}\n", name_of(finding.mismatch.claim),
             report->time.count(), task_count(finding.trials),
             report_finding(finding, flags.findings));
  return 1;
}
