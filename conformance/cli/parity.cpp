#include <fmt/core.h>

#include "conformance/cli/progress.h"
#include "conformance/cli/subcommands.h"
#include "conformance/parity/gate.h"
#include "conformance/parity/junit.h"
#include "props/program/file.h"
#include "runtime/packet/image.h"

namespace lockstep::conformance {
namespace {

Result<GateReport> run_with_progress(const Arguments& arguments,
                                     std::span<const NamedProgram> programs) {
  Progress progress;
  GateOptions options{.generated_programs = arguments.random_programs,
                      .rig = {.aicpu_threads = arguments.run.aicpu_threads,
                              .kernel_timeout = arguments.run.kernel_timeout},
                      .command = arguments.command,
                      .progress = std::bind_front(&Progress::show, &progress)};
  if (arguments.run.seed) options.seed = *arguments.run.seed;
  if (arguments.run.threads != 0) options.rig.threads = arguments.run.threads;
  if (!arguments.findings.empty()) options.findings = arguments.findings;
  return run_gate(programs.empty() ? built_in_scenes() : std::vector<Scene>(), programs, options);
}

std::optional<Failure> failure_of(const GateReport& report) {
  if (report.mismatches() == 0) return std::nullopt;
  return Failure::mismatch(fmt::format(
      "{} {}{}", report.mismatches(), report.mismatches() == 1 ? "mismatch" : "mismatches",
      report.stopped_early ? "; the remaining cases were not tried" : ""));
}

std::string report_text(const GateReport& report) {
  std::string text;
  for (const GateCase& tried : report.cases) {
    text += fmt::format("{:<4} {} {}: {}", tried.mismatch ? "FAIL" : "ok", name_of(tried.kind),
                        tried.kind == CaseKind::kFile ? in_quotes(tried.name) : tried.name,
                        tried.mismatch ? tried.mismatch->report : tried.agreement + "\n");
  }
  for (std::size_t row = 0; row < report.excused.size(); ++row) {
    if (report.excused[row] == 0) continue;
    text += fmt::format("allowed difference {} (programs: {})\n",
                        props::allowed_differences()[row].name, report.excused[row]);
  }
  return text + fmt::format("{} (scenes: {}, programs: {}, schedules: {})\n",
                            report.mismatches() == 0 ? "In parity" : "Not in parity", report.scenes,
                            report.programs, report.schedules);
}

std::string report_json(const GateReport& report, const std::optional<Failure>& failure) {
  std::vector<std::string> mismatches;
  for (const GateCase& tried : report.cases) {
    if (!tried.mismatch) continue;
    mismatches.push_back(JsonObject()
                             .text("kind", name_of(tried.kind))
                             .text("name", tried.name)
                             .text("claim", name_of(tried.mismatch->claim))
                             .text("replay", tried.mismatch->replay)
                             .text("report", tried.mismatch->report)
                             .str());
  }
  JsonObject excused;
  for (std::size_t row = 0; row < report.excused.size(); ++row) {
    excused.number(props::allowed_differences()[row].name, report.excused[row]);
  }
  return verdict_json(failure)
      .number("scenes", report.scenes)
      .number("programs", report.programs)
      .number("refused", report.refused)
      .number("schedules", report.schedules)
      .json("allowed_differences", excused.str())
      .json("mismatches", json_list(mismatches))
      .line();
}

}  // namespace

Result<Reply> parity_command(const Arguments& arguments, std::span<const NamedProgram> programs) {
  const Result<GateReport> report = run_with_progress(arguments, programs);
  LOCKSTEP_TRY(report);
  std::optional<Failure> failure = failure_of(*report);
  if (!arguments.output.empty()) {
    const std::string xml = junit_xml(*report);
    // The results are shown even if they cannot be saved, and a mismatch is the graver news.
    if (Status saved = props::write_file(arguments.output, std::as_bytes(std::span(xml))); !saved) {
      if (failure) {
        failure->message += "; also " + saved.error().message;
      } else {
        failure = Failure::of(saved.error());
      }
    }
  }
  return Reply{arguments.json ? report_json(*report, failure) : report_text(*report), failure};
}

}  // namespace lockstep::conformance
