#include "conformance/cli/gate_reply.h"

#include <fmt/core.h>

#include "conformance/parity/junit.h"
#include "conformance/parity/shards.h"
#include "props/oracles/differences.h"
#include "props/program/file.h"
#include "runtime/packet/image.h"

namespace lockstep::conformance {
namespace {

std::optional<Failure> failure_of(const GateReport& report, bool is_whole) {
  // Nothing else stops a campaign that has no mismatch.
  if (report.stopped_early && report.mismatches() == 0) {
    return Failure::interrupted(
        fmt::format("after {} scenes and {} programs, with no mismatch so far", report.scenes,
                    report.programs));
  }
  if (is_whole && report.scenes + report.programs == 0) {
    return Failure::of({ErrorCode::kInvalidArgument,
                        "nothing was compared: every case needs a feature that the backend lacks"});
  }
  if (report.mismatches() == 0) return std::nullopt;
  return Failure::mismatch(fmt::format(
      "{} {}{}", report.mismatches(), report.mismatches() == 1 ? "mismatch" : "mismatches",
      report.stopped_early ? "; the remaining cases were not tried" : ""));
}

std::string report_text(const GateReport& report) {
  std::string text;
  for (const GateCase& tried : report.listed_cases()) {
    const char* passed = tried.skipped ? "skip" : "ok";
    text += fmt::format("{:<4} {} {}: {}", tried.mismatch ? "FAIL" : passed, name_of(tried.kind),
                        tried.kind == CaseKind::kFile ? in_quotes(tried.name) : tried.name,
                        tried.mismatch ? tried.mismatch->report : tried.agreement + "\n");
  }
  for (const auto& [name, count] : report.excused)
    text += fmt::format("allowed difference {} (programs: {})\n", name, count);
  for (const auto& [name, count] : report.missing_features)
    text += fmt::format("missing feature {} (cases: {})\n", name, count);
  const char* passed = report.stopped_early ? "Interrupted" : "In parity";
  return text +
         fmt::format("{} (scenes: {}, programs: {}, schedules: {}{})\n",
                     report.mismatches() == 0 ? passed : "Not in parity", report.scenes,
                     report.programs, report.schedules,
                     report.skipped == 0 ? "" : fmt::format(", skipped: {}", report.skipped));
}

JsonObject report_json(const GateReport& report, const std::optional<Failure>& failure) {
  std::vector<std::string> mismatches;
  for (const GateCase& tried : report.cases) {
    if (!tried.mismatch) continue;
    mismatches.push_back(JsonObject()
                             .text("kind", name_of(tried.kind))
                             .text("name", tried.name)
                             .text("claim", tried.mismatch->claim)
                             .text("replay", tried.mismatch->replay)
                             .text("report", tried.mismatch->report)
                             .str());
  }
  JsonObject excused;
  for (const props::AllowedDifference& row : props::allowed_differences()) {
    const auto used = report.excused.find(std::string(row.name));
    excused.number(row.name, used == report.excused.end() ? 0 : used->second);
  }
  JsonObject missing;
  for (const auto& [name, count] : report.missing_features) missing.number(name, count);
  return verdict_json(failure)
      .number("scenes", report.scenes)
      .number("programs", report.programs)
      .number("refused", report.refused)
      .number("schedules", report.schedules)
      .number("skipped", report.skipped)
      .json("missing_features", missing.str())
      .json("allowed_differences", excused.str())
      .json("mismatches", json_list(mismatches));
}

}  // namespace

Reply gate_reply(const Arguments& arguments, GateReport report, std::string campaign) {
  const std::optional<Shard>& shard = arguments.shard;
  const std::string for_merging =
      shard ? shard_json({std::move(campaign), *shard, report}) : std::string();
  // A service that collects all shards' JUnit files wants no name twice.
  if (shard) report.generated.name += fmt::format(", shard {}/{}", shard->number, shard->count);

  std::optional<Failure> failure = failure_of(report, !shard);
  if (!arguments.output.empty()) {
    const std::string xml = junit_xml(report);
    // The results are shown even if they cannot be saved, and a mismatch is the graver news.
    if (Status saved = props::write_file(arguments.output, std::as_bytes(std::span(xml))); !saved) {
      if (failure) {
        failure->message += "; also " + saved.error().message;
      } else {
        failure = Failure::of(saved.error());
      }
    }
  }
  if (!arguments.json) return {report_text(report), failure};
  JsonObject object = report_json(report, failure);
  if (shard) object.json("shard", for_merging);
  return {object.line(), failure};
}

}  // namespace lockstep::conformance
