#include "conformance/cli/report.h"

#include <fmt/core.h>

#include "conformance/cli/host_memory.h"
#include "conformance/cli/subcommands.h"
#include "conformance/text/runtime_flag.h"
#include "props/program/file.h"
#include "props/run/host_tensors.h"
#include "props/run/lowered_program.h"
#include "runtime/base/random.h"

namespace lockstep::conformance {
namespace {

struct Recorded {
  RunRecord record;
  // Only if it is to be compared.
  Side side;
};

Result<Recorded> record(const ReportSubject& subject, const props::RunSetup& setup,
                        bool to_compare) {
  Recorded recorded;
  const auto run = [&](Worker& worker, const RunArgs& args,
                       const Orchestrate& orchestrate) -> Status {
    Result<RunRecord> made = record_run(worker, args, orchestrate, setup.options,
                                        to_compare ? std::optional(DumpOptions()) : std::nullopt);
    LOCKSTEP_TRY(made);
    recorded.record = *std::move(made);
    if (!to_compare) return {};
    if (recorded.record.arguments.omitted > 0) {
      return fail(ErrorCode::kOutOfMemory,
                  "the tasks' arguments take over 1 GiB, which is too much to compare");
    }
    recorded.side =
        Side::of_run(fmt::format("{} {}", setup.arch->name, runtime_flag(setup.options.runtime)),
                     recorded.record, args);
    return {};
  };
  LOCKSTEP_TRY(subject.prepare(*setup.arch, run));
  return recorded;
}

// The setup with one thing changed, or the interpreter.
Result<Side> other_side(const ReportSubject& subject, props::RunSetup setup,
                        std::string_view against) {
  if (against == "interpreter") {
    if (subject.program != nullptr) {
      return Side::of_interpreter(*subject.program, *setup.arch, setup.options.runtime);
    }
    return fail(ErrorCode::kInvalidArgument,
                "the interpreter cannot run this program; compare with a chip or a runtime");
  }
  if (const Arch* arch = find_arch(against)) {
    setup.arch = arch;
    setup.options.aicpu_threads = std::min(setup.options.aicpu_threads, arch->aicpu_threads);
  } else {
    setup.options.runtime = against == "tmr" ? Runtime::kStreaming : Runtime::kHostBuilt;
  }
  Result<Recorded> recorded = record(subject, setup, true);
  LOCKSTEP_TRY(recorded);
  return std::move(recorded->side);
}

std::optional<Failure> failure_shown(const Page& page) {
  if (const std::optional<Difference>& difference = page.contents.difference) {
    return Failure::mismatch(
        fmt::format("{} and {} first differ{}. {}", difference->left_name, difference->right_name,
                    difference->task ? " at task " + path_text(*difference->task) : " at the end",
                    difference->summary));
  }
  for (const PageNote& note : page.contents.notes) {
    if (!note.is_fault) continue;
    std::string_view line = std::string_view(note.message).substr(0, note.message.find('\n'));
    // A finding's text starts with its severity and code.
    if (const std::size_t at = line.find(note.code + "]: "); at != std::string_view::npos) {
      line.remove_prefix(at + note.code.size() + 3);
    }
    return Failure{ExitStatus::kAtFault, note.code, std::string(line)};
  }
  if (!page.record.verdict) return Failure::of(page.record.verdict.error());
  return std::nullopt;
}

Result<CheckReport> check_subject(const Arguments& arguments, const ReportSubject& subject) {
  const CheckOptions options{.run = arguments.run};
  if (subject.own_check) return subject.own_check(options);
  CheckReport report;
  const auto use = [&](Worker& worker, const RunArgs& args, const Orchestrate& orchestrate) {
    report = check(worker, args, orchestrate, options);
    return Status();
  };
  LOCKSTEP_TRY(subject.prepare(*arguments.arch, use));
  return report;
}

}  // namespace

ReportSubject subject_of(std::string title, const props::Program& program,
                         const props::Lowering& lowering) {
  const auto prepare = [&program, lowering](const Arch& arch, const ProgramUse& use) {
    Worker worker = props::worker_with_builtins(arch);
    if (lowering.padded_tasks) props::register_padded_kernels(worker.kernels());
    props::LoweredProgram lowered(program, worker.kernels(), lowering);
    const props::HostTensors tensors(program);
    return use(worker, tensors.args(), lowered.orchestration());
  };
  return {.title = std::move(title), .prepare = prepare, .program = &program};
}

Result<Page> run_for_page(const ReportSubject& subject, const props::RunSetup& setup,
                          std::string_view against) {
  Result<Recorded> shown = record(subject, setup, !against.empty());
  LOCKSTEP_TRY(shown);
  Page page{std::move(shown->record), {.title = subject.title}};
  if (Status judged = subject.judge ? subject.judge(setup) : Status(); !judged) {
    page.record.verdict = std::unexpected(std::move(judged).error());
  }
  if (against.empty()) return page;
  const Result<Side> other = other_side(subject, setup, against);
  LOCKSTEP_TRY(other);
  page.contents.difference = first_difference(shown->side, *other);
  if (!page.contents.difference) page.contents.remark = "agrees with " + other->name;
  return page;
}

Result<Reply> write_page(const Arguments& arguments, const Page& page) {
  const std::string html = report_page(page.record, page.contents);
  LOCKSTEP_TRY(props::write_file(arguments.output, std::as_bytes(std::span(html))));
  std::optional<Failure> failure = failure_shown(page);
  return Reply{arguments.json ? verdict_json(failure).text("page", arguments.output).line()
                              : fmt::format("wrote {}\n", in_quotes(arguments.output)),
               std::move(failure)};
}

Result<Reply> report_on(const Arguments& arguments, const ReportSubject& subject) {
  props::RunSetup setup{arguments.arch, arguments.run};
  const Result<CheckReport> checked =
      arguments.diagnostics.check ? check_subject(arguments, subject) : CheckReport();
  LOCKSTEP_TRY(checked);
  // The timeline then shows a race going wrong.
  for (const Finding& finding : checked->findings) {
    if (!setup.options.seed && setup.options.threads == 0) setup.options.seed = finding.seed;
  }
  setup.options.poison = Random(setup.options.seed.value_or(0)).next();
  Result<Page> page = run_for_page(subject, setup, arguments.diagnostics.against);
  LOCKSTEP_TRY(page);
  page->contents.notes = notes_of(*checked);
  return write_page(arguments, *page);
}

Result<Reply> report_command(const Arguments& arguments, const props::Program& program) {
  LOCKSTEP_TRY(check_host_memory(program));
  return report_on(arguments, subject_of(arguments.programs.front(), program));
}

}  // namespace lockstep::conformance
