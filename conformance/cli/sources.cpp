#include "conformance/cli/sources.h"

#include <fmt/core.h>

#include <deque>

#include "conformance/cli/host_memory.h"
#include "conformance/cli/loaded_program.h"
#include "conformance/cli/report.h"
#include "conformance/cli/subcommands.h"
#include "conformance/sources/child.h"
#include "conformance/sources/source_check.h"
#include "props/program/interrupt.h"
#include "props/program/saved.h"
#include "runtime/pto/settlement.h"

namespace lockstep::conformance {
namespace {

// A scene's runtime and ring sizes are in its Python test, and not in the program file.
std::string_view flags_to_try(const Error& error, Runtime runtime) {
  if (runtime == Runtime::kStreaming) {
    return error.code == ErrorCode::kDeadlock && error.message.contains("enlarge the ring")
               ? "\nGive the scene's ring sizes with --window N and --heap BYTES."
               : "";
  }
  if (error.code == ErrorCode::kHostElementAccess)
    return "\nSources written for tensormap_and_ringbuffer need --runtime tmr.";
  if (error.code == ErrorCode::kOutOfMemory)
    return "\nWith --runtime tmr, the temporaries of a scope that has closed are used again.";
  return "";
}

class LoadedSources final : public LoadedProgram {
 public:
  explicit LoadedSources(std::unique_ptr<SourceProgram> program) : program_(std::move(program)) {}

  Result<RunReport> run(const RunOptions& options, const Execute& execute) override {
    Result<pto::Settlement> settled = pto::run_and_settle(executable(), options, execute);
    if (settled) return std::move(settled->report);
    settled.error().message += flags_to_try(settled.error(), options.runtime);
    return std::unexpected(std::move(settled).error());
  }
  [[nodiscard]] std::vector<props::Output> outputs() const override {
    return program_->tensors().outputs();
  }
  [[nodiscard]] bool lists_tasks() const override { return false; }
  Worker& worker() override { return executable().worker(); }
  [[nodiscard]] const RunArgs& args() const override { return executable().args(); }
  Orchestrate orchestration() override { return executable().orchestration(); }
  void reset() override {
    program_->tensors().reset();
    executable().stage();
  }

  [[nodiscard]] pto::Executable& executable() const { return program_->executable(); }

 private:
  std::unique_ptr<SourceProgram> program_;
};

SourceFile file_of(const NamedSources& named) { return {named.program, named.sources}; }

std::vector<const Arch*> chips_for(const Arguments& arguments) {
  const Subcommand subcommand = arguments.subcommand;
  if (subcommand == Subcommand::kParity || subcommand == Subcommand::kCompile) {
    return {architectures().begin(), architectures().end()};
  }
  const Arch* other = find_arch(arguments.diagnostics.against);
  if (other != nullptr && other != arguments.arch) return {arguments.arch, other};
  return {arguments.arch};
}

Result<LoadedSources> load(const Arguments& arguments, const NamedSources& file, const Arch& arch,
                           pto::Monitor& monitor) {
  Result<std::unique_ptr<SourceProgram>> loaded =
      SourceProgram::load(file_of(file), file.objects.at(&arch), arch, &monitor);
  LOCKSTEP_TRY(loaded);
  if (arguments.shows_logs) (*loaded)->executable().least_logged = pto::abi::LogLevel::kDebug;
  return LoadedSources(std::move(*loaded));
}

Result<Reply> report_on_sources(const Arguments& arguments, const NamedSources& file,
                                pto::Monitor& monitor) {
  // Records and findings point to source locations that their program owns.
  std::deque<Result<LoadedSources>> programs;
  const auto fresh = [&](const Arch& arch) -> Result<LoadedSources>& {
    return programs.emplace_back(load(arguments, file, arch, monitor));
  };
  const auto prepare = [&](const Arch& arch, const ProgramUse& use) -> Status {
    Result<LoadedSources>& loaded = fresh(arch);
    LOCKSTEP_TRY(loaded);
    return use(loaded->worker(), loaded->args(), loaded->orchestration());
  };
  const auto own_check = [&](const CheckOptions& options) -> Result<CheckReport> {
    Result<LoadedSources>& loaded = fresh(*arguments.arch);
    LOCKSTEP_TRY(loaded);
    return check_sources(loaded->executable(), options);
  };
  const auto judge = [&](const props::RunSetup& setup) -> Status {
    Result<LoadedSources> loaded = load(arguments, file, *setup.arch, monitor);
    LOCKSTEP_TRY(loaded);
    LOCKSTEP_TRY(loaded->run(setup.options, {}));
    return {};
  };
  return report_on(
      arguments, {.title = file.name, .prepare = prepare, .own_check = own_check, .judge = judge});
}

Result<Reply> answer(const Arguments& arguments, const NamedSources& file, pto::Monitor& monitor) {
  if (arguments.subcommand == Subcommand::kReport)
    return report_on_sources(arguments, file, monitor);
  Result<LoadedSources> loaded = load(arguments, file, *arguments.arch, monitor);
  LOCKSTEP_TRY(loaded);
  if (arguments.subcommand == Subcommand::kRun)
    return run_command(arguments, file.program, *loaded);
  if (arguments.subcommand == Subcommand::kBench)
    return bench_command(arguments, file.program, *loaded);
  return reply_with_findings(arguments,
                             check_sources(loaded->executable(), check_options(arguments)));
}

// The two statuses, the failure's code and message, and the output.
std::string encode(const Reply& reply) {
  const Failure failure = reply.failure.value_or(Failure());
  return fmt::format("{}{}{}{}{}{}{}", static_cast<char>(reply.status),
                     static_cast<char>(failure.status), failure.code, '\0', failure.message.c_str(),
                     '\0', reply.out);
}

Reply decode(std::string_view text) {
  const std::size_t message = text.find('\0', 2) + 1;
  const std::size_t out = text.find('\0', message) + 1;
  Reply reply{.out = std::string(text.substr(out)), .status = static_cast<ExitStatus>(text[0])};
  if (const auto status = static_cast<ExitStatus>(text[1]); status != ExitStatus::kWell) {
    reply.failure = {status, std::string(text.substr(2, message - 3)),
                     std::string(text.substr(message, out - message - 1))};
  }
  return reply;
}

Result<Reply> save_compiled(const Arguments& arguments, const NamedSources& file) {
  for (const auto& [arch, objects] : file.objects) {
    LOCKSTEP_TRY(save_objects(file_of(file), objects, *arch, arguments.output));
  }
  return Reply{arguments.json ? verdict_json().text("objects", arguments.output).line() : ""};
}

// The flags that say how to get the objects, for a shell.
std::string toolchain_flags(const Arguments& arguments) {
  const Toolchain& toolchain = arguments.toolchain;
  if (!arguments.objects.empty()) return " --objects " + props::shell_word(arguments.objects);
  std::string flags;
  if (toolchain.compiler != Toolchain().compiler)
    flags += " --cxx " + props::shell_word(toolchain.compiler);
  for (const std::string& directory : toolchain.include_directories)
    flags += " -I " + props::shell_word(directory);
  for (const std::string& flag : toolchain.flags) flags += " --cxx-flag=" + props::shell_word(flag);
  return flags;
}

}  // namespace

bool takes_sources(Subcommand subcommand) {
  using enum Subcommand;
  return subcommand == kRun || subcommand == kCheck || subcommand == kParity ||
         subcommand == kBench || subcommand == kCompile || subcommand == kReport;
}

Status compile_sources(const Arguments& arguments, std::span<NamedSources> files) {
  for (NamedSources& file : files) {
    for (const Arch* arch : chips_for(arguments)) {
      Result<pto::Objects> objects =
          arguments.objects.empty() ? compile_objects(file_of(file), *arch, arguments.toolchain)
                                    : saved_objects(file_of(file), *arch, arguments.objects);
      LOCKSTEP_TRY(objects);
      file.objects[arch] = std::move(*objects);
    }
  }
  return {};
}

Result<Reply> command_on_sources(const Arguments& arguments, const NamedSources& file) {
  if (arguments.subcommand == Subcommand::kCompile) return save_compiled(arguments, file);
  LOCKSTEP_TRY(check_host_memory(file.program));
  const Result<std::string> said =
      run_in_child(arguments.run.kernel_timeout, [&](pto::Monitor& monitor) -> Result<std::string> {
        Result<Reply> reply = answer(arguments, file, monitor);
        LOCKSTEP_TRY(reply);
        return encode(*reply);
      });
  if (said) return decode(*said);
  const bool is_verdict = Failure::of(said.error()).status == ExitStatus::kAtFault;
  if (is_verdict && arguments.subcommand == Subcommand::kCheck) {
    return reply_with_findings(arguments, {{Finding::of(said.error())}});
  }
  if (is_verdict && arguments.subcommand == Subcommand::kReport) {
    Page page{
        {.arch = arguments.arch, .runtime = arguments.run.runtime, .seed = arguments.run.seed},
        {.title = file.name, .remark = "the run left no record"}};
    page.record.verdict = std::unexpected(said.error());
    return write_page(arguments, page);
  }
  return std::unexpected(said.error());
}

Status add_parity_of_sources(const Arguments& arguments, std::span<const NamedSources> files,
                             GateReport& report) {
  for (const NamedSources& file : files) {
    if (props::stop_requested()) {
      report.stopped_early = true;
      break;
    }
    LOCKSTEP_TRY(check_host_memory(file.program));
    SourceParityOptions options{
        .run = arguments.run,
        .replay = fmt::format("{} run {}{}", props::shell_word(arguments.command),
                              props::shell_word(file.name), toolchain_flags(arguments))};
    if (arguments.names_runtime) options.runtime = arguments.run.runtime;
    Result<GateReport> part = examine_sources(file.name, file_of(file), file.objects, options);
    LOCKSTEP_TRY(part);
    part->cases.front().position = report.cases.empty() ? 0 : report.cases.back().position + 1;
    report.add(std::move(*part));
  }
  return {};
}

}  // namespace lockstep::conformance
