// lockstep_search: the core of `lockstep search` without the rest of the command, so that ci/faults
// has little to build again for each fault.
#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "props/search/search.h"

int main(int argc, char** argv) {
  namespace props = lockstep::props;
  props::SearchOptions options;
  double seconds = options.time.count();
  std::string findings = "findings";
  CLI::App app("Tries generated programs until one breaks a claim, and then exits with 1.");
  app.add_option("--seconds", seconds)->check(CLI::PositiveNumber)->capture_default_str();
  app.add_option("--seed", options.seed)->capture_default_str();
  app.add_option("--findings", findings, "Where the shrunk case is saved")->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  options.time = props::Seconds(seconds);
  const lockstep::Result<props::SearchReport> report = search(options);
  if (!report) {
    fmt::print(stderr, "{}\n", to_string(report.error()));
    return 2;
  }
  if (!report->finding) {
    fmt::print("ok {} programs\n", report->programs);
    return 0;
  }
  const props::Finding& finding = *report->finding;
  fmt::print("FAILED {} after {:.3f} s, shrunk to {} tasks\n{}\n", name_of(finding.mismatch.claim),
             report->time.count(), task_count(finding.trials), report_finding(finding, findings));
  return 1;
}
