#include "conformance/check/formats.h"
#include "conformance/check/program_check.h"
#include "conformance/cli/host_memory.h"
#include "conformance/cli/subcommands.h"
#include "props/program/file.h"
#include "props/run/setup.h"

namespace lockstep::conformance {

Result<Reply> reply_with_findings(const Arguments& arguments, const CheckReport& report) {
  for (const Finding& finding : report.findings) {
    // These say that the check could not be made, and nothing about the program.
    for (const ErrorCode code : {ErrorCode::kInvalidArgument, ErrorCode::kOutOfMemory}) {
      if (finding.code == name_of(code)) return fail(code, finding.message);
    }
  }
  if (!arguments.output.empty()) {
    const std::string log = findings_sarif(report.findings, arguments.programs.front());
    LOCKSTEP_TRY(props::write_file(arguments.output, std::as_bytes(std::span(log))));
  }
  const auto json = [&] {
    return JsonObject().flag("ok", report.ok()).json("findings", findings_json(report.findings));
  };
  return Reply{.out = arguments.json ? json().line() : to_string(report),
               .status = report.ok() ? ExitStatus::kWell : ExitStatus::kAtFault};
}

CheckOptions check_options(const Arguments& arguments) {
  return {.run = arguments.run, .portable = arguments.portable, .seeds = arguments.seeds};
}

Result<Reply> check_command(const Arguments& arguments, const props::Program& program) {
  LOCKSTEP_TRY(check_host_memory(program));
  Worker worker = props::worker_with_builtins(*arguments.arch);
  return reply_with_findings(arguments, check_program(worker, program, check_options(arguments),
                                                      arguments.programs.front()));
}

}  // namespace lockstep::conformance
