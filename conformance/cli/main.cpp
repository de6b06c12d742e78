#include <fmt/core.h>

#include <csignal>
#include <filesystem>
#include <new>

#include "conformance/cli/loaded_program.h"
#include "conformance/cli/sources.h"
#include "conformance/cli/subcommands.h"
#include "conformance/parity/gate.h"
#include "props/program/reader.h"
#include "runtime/packet/image.h"

namespace lockstep::conformance {
namespace {

// Those that name sources go to `named_sources`, compiled.
Result<std::vector<NamedProgram>> read_programs(const Arguments& arguments,
                                                std::vector<NamedSources>& named_sources) {
  std::vector<NamedProgram> programs;
  for (const std::string& path : arguments.programs) {
    std::error_code absent;
    if (std::filesystem::equivalent(path, arguments.output, absent)) {
      return fail(ErrorCode::kInvalidArgument,
                  fmt::format("the output would overwrite the program {}", in_quotes(path)));
    }
    std::optional<props::Sources> sources;
    Result<props::Program> program =
        props::read_program(path, takes_sources(arguments.subcommand) ? &sources : nullptr);
    LOCKSTEP_TRY(program);
    if (sources) {
      named_sources.push_back({path, std::move(*program), std::move(*sources)});
    } else {
      programs.push_back({path, std::move(*program)});
    }
  }
  LOCKSTEP_TRY(compile_sources(arguments, named_sources));
  return programs;
}

Result<Reply> dispatch(const Arguments& arguments, std::span<const NamedProgram> programs,
                       std::span<const NamedSources> sources) {
  if (!sources.empty() && arguments.subcommand != Subcommand::kParity) {
    return command_on_sources(arguments, sources.front());
  }
  const auto when_loaded = [&](const auto& command) -> Result<Reply> {
    const props::Program& program = programs.front().program;
    Result<std::unique_ptr<LoadedProgram>> loaded =
        LoadedProgram::of_tasks(program, *arguments.arch);
    LOCKSTEP_TRY(loaded);
    return command(arguments, program, **loaded);
  };
  const auto answer = [&](std::string_view key, const std::string& text) {
    return Reply{arguments.json ? verdict_json().text(key, arguments.answer).line() : text};
  };
  switch (arguments.subcommand) {
    case Subcommand::kRun: return when_loaded(run_command);
    case Subcommand::kCheck: return check_command(arguments, programs.front().program);
    case Subcommand::kParity: return parity_command(arguments, programs, sources);
    case Subcommand::kMerge: return merge_command(arguments);
    case Subcommand::kGen: return gen_command(arguments);
    case Subcommand::kPack: return pack_command(arguments, programs.front().program);
    case Subcommand::kInspect: return inspect_command(arguments);
    case Subcommand::kBench: return when_loaded(bench_command);
    case Subcommand::kExport: return export_command(arguments, programs.front().program);
    case Subcommand::kCompile:
      return fail(ErrorCode::kInvalidArgument, "the program names no sources");
    case Subcommand::kSearch: return search_command(arguments);
    case Subcommand::kShrink: return shrink_command(arguments);
    case Subcommand::kReplay: return replay_command(arguments);
    case Subcommand::kReport: return report_command(arguments, programs.front().program);
    case Subcommand::kReportCase: return report_case_command(arguments);
    case Subcommand::kVersion: return answer("version", "lockstep " + arguments.answer + "\n");
    case Subcommand::kHelp: break;
  }
  return answer("help", arguments.answer);
}

Reply reply_to(const Arguments& arguments) try {
  std::vector<NamedSources> sources;
  const Result<std::vector<NamedProgram>> programs = read_programs(arguments, sources);
  if (!programs) {
    // Here even invalid-program is about the file, and no verdict on a program.
    Failure failure = Failure::of(programs.error());
    failure.status = ExitStatus::kUsageOrFile;
    return Reply::failed(std::move(failure), arguments.json);
  }
  Result<Reply> reply = dispatch(arguments, *programs, sources);
  return reply ? std::move(*reply) : Reply::failed(Failure::of(reply.error()), arguments.json);
} catch (const std::bad_alloc&) {
  return Reply::failed(Failure::of({ErrorCode::kOutOfMemory, "the host ran out of memory"}),
                       arguments.json);
}

ExitStatus run_main(std::span<const char* const> words) {
  const Result<Arguments> arguments = parse_arguments(words);
  if (arguments) return deliver(reply_to(*arguments), arguments->json);
  const bool json = mentions_json(words);
  return deliver(Reply::failed(Failure::of(arguments.error()), json), json);
}

}  // namespace
}  // namespace lockstep::conformance

int main(int argc, char** argv) {
  // A closed pipe or a limit on file size then fails the write, which is reported.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return static_cast<int>(lockstep::conformance::run_main({argv, argv + argc}));
}
