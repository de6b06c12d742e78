// `lockstep report --case`.
#include "conformance/cli/report.h"
#include "conformance/cli/subcommands.h"
#include "props/reference/interpreter.h"
#include "props/search/case_file.h"
#include "props/search/finding.h"

namespace lockstep::conformance {
namespace {

using props::Claim;

// These would take this process with them.
bool ends_the_process(Claim claim) { return claim >= Claim::kNoCrash; }

// Under any other claim, a run may be meant to fail where the interpreter does not.
bool concerns_verdicts(Claim claim) {
  return claim == Claim::kSequentialMeaning || claim == Claim::kParity;
}

// Of the runs that may be the mismatch's, the first that differs from the interpreter, or else the
// first. Each is made on a new worker.
Result<Page> page_of(const props::Trial& trial, const std::optional<props::Mismatch>& mismatch,
                     const std::string& title) {
  const props::RunSetup& first = trial.runs.front().setup;
  Page page{{.arch = first.arch, .runtime = first.options.runtime, .seed = first.options.seed},
            {.title = title, .remark = "not run again"}};
  if (mismatch && ends_the_process(mismatch->claim)) return page;
  const bool is_valid =
      is_built(interpret(trial.program, *architectures().front(), Runtime::kStreaming));
  const ReportSubject subject =
      subject_of(title, trial.program, is_valid ? trial.lowering : props::Lowering());
  bool has_run = false;
  for (const props::PlannedRun& run : trial.runs) {
    if (mismatch && !mismatch->flags.empty() && mismatch->flags != to_flags(run.setup)) continue;
    Result<Page> made = run_for_page(subject, run.setup, mismatch ? "interpreter" : "");
    LOCKSTEP_TRY(made);
    if (!mismatch) return made;
    if (!made->record.verdict && !concerns_verdicts(mismatch->claim)) {
      made->contents.difference.reset();
    }
    if (made->contents.difference) return made;
    if (!std::exchange(has_run, true)) page = *std::move(made);
  }
  return page;
}

// The earlier trials only give the workers their past, unless the case fails before its end.
Result<std::optional<props::Mismatch>> replay_up_to_mismatch(props::Case& trials) {
  Result<std::optional<props::Mismatch>> mismatch = props::replay_case(trials);
  while (mismatch && *mismatch && trials.size() > 1) {
    Result<std::optional<props::Mismatch>> earlier =
        props::replay_case({trials.begin(), trials.end() - 1});
    if (!earlier || !*earlier) break;
    trials.pop_back();
    mismatch = std::move(earlier);
  }
  return mismatch;
}

}  // namespace

Result<Reply> report_case_command(const Arguments& arguments) {
  Result<props::Case> trials = props::read_case(arguments.case_file);
  if (!trials) return Reply::failed(Failure::of_file(trials.error()), arguments.json);
  for (const props::Trial& trial : *trials) LOCKSTEP_TRY(check_interpretable(trial.program));
  const Result<std::optional<props::Mismatch>> mismatch = replay_up_to_mismatch(*trials);
  LOCKSTEP_TRY(mismatch);
  Result<Page> page = page_of(trials->back(), *mismatch, arguments.case_file);
  LOCKSTEP_TRY(page);
  if (*mismatch)
    page->contents.notes.push_back({std::string(codes::kBrokenClaim), to_string(**mismatch)});
  else
    page->contents.remark = "every claim of the case holds";
  return write_page(arguments, *page);
}

}  // namespace lockstep::conformance
