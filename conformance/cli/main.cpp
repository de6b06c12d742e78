#include <fmt/core.h>

#include <charconv>
#include <csignal>
#include <new>

#include "conformance/cli/loaded_program.h"
#include "conformance/cli/paths.h"
#include "conformance/cli/progress.h"
#include "conformance/cli/sources.h"
#include "conformance/cli/subcommands.h"
#include "conformance/parity/gate.h"
#include "props/program/interrupt.h"
#include "props/program/reader.h"

namespace lockstep::conformance {
namespace {

// Those that name sources go to `named_sources`.
Result<std::vector<NamedProgram>> read_programs(Arguments& arguments,
                                                std::vector<NamedSources>& named_sources) {
  const Heartbeat heartbeat("reading");
  std::vector<NamedProgram> programs;
  for (const std::string& path : arguments.programs) {
    std::optional<props::Sources> sources;
    Result<props::Program> program = props::read_program(
        path, takes_sources(arguments.subcommand) ? &sources : nullptr, &arguments.named_files);
    LOCKSTEP_TRY(program);
    if (!sources) {
      programs.push_back({path, std::move(*program)});
      continue;
    }
    arguments.named_files.push_back(sources->directory / sources->orchestration);
    for (const props::SourceKernel& kernel : sources->kernels)
      arguments.named_files.push_back(sources->directory / kernel.source);
    named_sources.push_back({path, std::move(*program), std::move(*sources)});
  }
  return programs;
}

// The runtime names a task by its number, and the user wants its line.
void add_place_of_task(Error& error, const std::string& path) {
  constexpr std::string_view kStart = "task ";
  if (!error.message.starts_with(kStart)) return;
  const std::string_view rest = std::string_view(error.message).substr(kStart.size());
  std::uint64_t number = 0;
  if (std::from_chars(rest.begin(), rest.end(), number).ec != std::errc()) return;
  if (const std::optional<std::string> place = props::place_of_task(path, number))
    error.message += fmt::format("\n  task {} is at {}", number, *place);
}

bool is_campaign(Subcommand subcommand) {
  using enum Subcommand;
  return subcommand == kParity || subcommand == kSearch || subcommand == kShrink;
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
    case Subcommand::kSchema: return schema_command();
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

Reply reply_to(Arguments& arguments) try {
  std::vector<NamedSources> sources;
  const Result<std::vector<NamedProgram>> programs = read_programs(arguments, sources);
  const Status ready = [&]() -> Status {
    if (!programs) return std::unexpected(programs.error());
    LOCKSTEP_TRY(check_output_paths(arguments));
    const Heartbeat heartbeat("compiling");
    return compile_sources(arguments, sources);
  }();
  if (!ready) return Reply::failed(Failure::of_file(ready.error()), arguments.json);

  if (is_campaign(arguments.subcommand)) props::stop_on_interrupt();
  std::optional<Heartbeat> heartbeat;
  const bool counts_cases = arguments.subcommand == Subcommand::kParity &&
                            (arguments.programs.size() != 1 || arguments.random_programs > 0);
  if (!counts_cases) heartbeat.emplace(arguments.subcommand_name);
  Result<Reply> reply = dispatch(arguments, *programs, sources);
  if (reply) return std::move(*reply);
  if (arguments.programs.size() == 1 && sources.empty() &&
      reply.error().code != ErrorCode::kOutOfMemory)
    add_place_of_task(reply.error(), arguments.programs.front());
  return Reply::failed(Failure::of(reply.error()), arguments.json);
} catch (const std::bad_alloc&) {
  return Reply::failed(Failure::of({ErrorCode::kOutOfMemory, "the host ran out of memory"}),
                       arguments.json);
}

ExitStatus run_main(std::span<const char* const> words) {
  Result<Arguments> arguments = parse_arguments(words);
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
  const auto status = lockstep::conformance::run_main({argv, argv + argc});
  lockstep::props::pass_on_interrupt();
  return static_cast<int>(status);
}
