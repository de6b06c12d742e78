// The subcommands that find, shrink and replay cases.
#include <fmt/core.h>

#include "conformance/cli/rig_options.h"
#include "conformance/cli/subcommands.h"
#include "props/program/file.h"
#include "props/program/interrupt.h"
#include "props/reference/interpreter.h"
#include "props/search/case_file.h"
#include "props/search/exploration.h"
#include "props/search/search.h"

namespace lockstep::conformance {
namespace {

namespace fs = std::filesystem;

// Far more than libFuzzer makes, or the generator reads.
constexpr std::size_t kMostFuzzerBytes = std::size_t{1} << 20;
constexpr std::uint64_t kMostExploredSchedules = 1'000'000;

Failure broken(const props::Mismatch& mismatch) {
  return {ExitStatus::kAtFault, std::string(codes::kBrokenClaim),
          fmt::format("{} does not hold", name_of(mismatch.claim))};
}

Result<props::Case> load_case(const Arguments& arguments) {
  if (arguments.from_fuzzer) {
    const Result<std::string> input = props::read_file(arguments.case_file, kMostFuzzerBytes);
    if (!input) return std::unexpected(input.error());
    return props::Case{
        props::trial_from_bytes({records_at<const std::uint8_t>(input->data()), input->size()})};
  }
  Result<props::Case> trials = props::read_case(arguments.case_file);
  LOCKSTEP_TRY(trials);
  for (const props::Trial& trial : *trials) LOCKSTEP_TRY(props::check_interpretable(trial.program));
  return trials;
}

props::Seconds seconds_or(const Arguments& arguments, props::Seconds otherwise) {
  return arguments.seconds ? props::Seconds(*arguments.seconds) : otherwise;
}

fs::path findings_of(const Arguments& arguments) {
  return arguments.findings.empty() ? "lockstep-findings" : arguments.findings;
}

JsonObject mismatch_json(const props::Mismatch& mismatch) {
  JsonObject object = verdict_json(broken(mismatch));
  object.text("oracle", name_of(mismatch.claim)).text("report", to_string(mismatch));
  return object;
}

// A finding that cannot be saved is still shown, whole.
Reply reply_with(const props::Finding& finding, const Result<fs::path>& saved, JsonObject json,
                 const std::string& summary, const Arguments& arguments) {
  Failure failure = broken(finding.mismatch);
  if (props::stop_requested()) {
    json.flag("interrupted", true);
    failure.message += "; the shrinking was interrupted, and `lockstep shrink` can go on with it";
  }
  json.number("tasks", task_count(finding.trials)).flag("repeats", finding.repeats);
  if (saved) {
    json.text("case", saved->string());
  } else {
    json.json("case", "null").text("unsaved", saved.error().message);
    if (!finding.trials.empty()) json.text("case_text", props::case_text(finding.trials));
  }
  const std::string report = finding.trials.empty()
                                 ? to_string(finding.mismatch) + "\n"
                                 : describe_finding(finding, saved, arguments.command);
  return {arguments.json ? json.line() : report + summary, std::move(failure)};
}

std::string shrunk_to(const props::Finding& finding) {
  const std::size_t tasks = task_count(finding.trials);
  return fmt::format("the case has {} {}", tasks, tasks == 1 ? "task" : "tasks");
}

Reply holds(const Arguments& arguments, const std::string& scope = "") {
  JsonObject json = verdict_json();
  if (!scope.empty()) json.text("explored", scope);
  return {arguments.json ? json.line()
                         : "Every claim holds" + (scope.empty() ? "" : " in " + scope) + "\n"};
}

// In this process, since a child could not hand back the schedule that fails.
Reply explore_case(const props::Case& trials, const Arguments& arguments) {
  props::Rig rig;
  const props::Exploration done =
      explore(rig, trials.back(), *arguments.deviations, kMostExploredSchedules);
  if (!done.mismatch) return holds(arguments, bounds_of(done));
  const props::Finding finding = props::shrink_finding({rig.recent_case(), *done.mismatch});
  return reply_with(
      finding, save_finding(finding, findings_of(arguments)), mismatch_json(finding.mismatch),
      fmt::format("Found in schedule {}; {}\n", done.schedules, shrunk_to(finding)), arguments);
}

}  // namespace

Result<Reply> search_command(const Arguments& arguments) {
  props::SearchOptions options{.seed = arguments.run.seed.value_or(1),
                               .tasks = arguments.usual_tasks};
  options.time = seconds_or(arguments, options.time);
  options.rig = rig_options(arguments, options.rig);
  for (const Arch* arch : architectures()) LOCKSTEP_TRY(Device(*arch).check(arguments.run));
  Result<props::SearchReport> report = props::search(options);
  LOCKSTEP_TRY(report);

  const std::optional<props::Finding>& finding = report->finding;
  std::optional<Failure> cut_short;
  if (props::stop_requested()) {
    cut_short = Failure::interrupted(fmt::format("after {:.1f} of {} s and {} programs",
                                                 report->time.count(), options.time.count(),
                                                 report->programs));
  }
  JsonObject json =
      finding ? mismatch_json(finding->mismatch) : verdict_json(cut_short).json("oracle", "null");
  json.json("seconds", fmt::format("{:.3f}", report->time.count()))
      .number("programs", report->programs)
      .number("schedules", report->schedules);
  const std::string effort = fmt::format("{:.2f} s (programs: {}, schedules: {})",
                                         report->time.count(), report->programs, report->schedules);
  if (!finding) {
    const std::string probes = props::probes_never_reached(report->probes);
    json.json("tasks", "null").json("case", "null").text("probes_never_reached", probes);
    json.json("mean_tasks", fmt::format("{:.1f}", report->mean_tasks()))
        .json("programs_per_second", fmt::format("{:.0f}", report->rate()));
    return Reply{arguments.json ? json.line()
                                : fmt::format("Nothing found in {}\n{}\nprobes never reached: {}\n",
                                              effort, speed_text(*report), probes),
                 cut_short};
  }
  const Result<fs::path> saved =
      finding->trials.empty()
          ? fail(ErrorCode::kInvalidState, "the process died while it drew the program")
          : save_finding(*finding, findings_of(arguments));
  return reply_with(*finding, saved, std::move(json),
                    fmt::format("Caught by {} after {}; {}\n", name_of(finding->mismatch.claim),
                                effort, shrunk_to(*finding)),
                    arguments);
}

Result<Reply> replay_command(const Arguments& arguments) {
  const Result<props::Case> trials = load_case(arguments);
  if (!trials) return Reply::failed(Failure::of_file(trials.error()), arguments.json);
  if (arguments.deviations) return explore_case(*trials, arguments);
  Result<std::optional<props::Mismatch>> mismatch =
      props::replay_case(*trials, seconds_or(arguments, props::kHangLimit));
  LOCKSTEP_TRY(mismatch);
  if (!*mismatch) return holds(arguments);
  return Reply{arguments.json ? mismatch_json(**mismatch).line() : to_string(**mismatch) + "\n",
               broken(**mismatch)};
}

Result<Reply> shrink_command(const Arguments& arguments) {
  Result<props::Case> trials = load_case(arguments);
  if (!trials) return Reply::failed(Failure::of_file(trials.error()), arguments.json);
  Result<std::optional<props::Mismatch>> mismatch = props::replay_case(*trials);
  LOCKSTEP_TRY(mismatch);
  if (!*mismatch) return holds(arguments);
  const props::Finding finding = props::shrink_finding({*std::move(trials), **mismatch},
                                                       seconds_or(arguments, props::Seconds(60)));
  const Result<fs::path> saved = arguments.output.empty()
                                     ? save_finding(finding, findings_of(arguments))
                                     : save_finding_as(finding, arguments.output);
  return reply_with(finding, saved, mismatch_json(finding.mismatch),
                    fmt::format("Shrunk; {}\n", shrunk_to(finding)), arguments);
}

}  // namespace lockstep::conformance
