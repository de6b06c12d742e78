#include <fmt/core.h>

#include <limits>

#include "conformance/backend/backend_gate.h"
#include "conformance/backend/built_in_programs.h"
#include "conformance/cli/gate_reply.h"
#include "conformance/cli/progress.h"
#include "conformance/cli/rig_options.h"
#include "conformance/cli/sources.h"
#include "conformance/cli/subcommands.h"
#include "props/generate/generator.h"
#include "props/program/interrupt.h"
#include "props/program/writer.h"
#include "runtime/base/checksum.h"

namespace lockstep::conformance {
namespace {

CampaignOptions campaign_options(const Arguments& arguments, Progress& progress) {
  CampaignOptions options{.generated_programs = arguments.random_programs,
                          .shard = arguments.shard.value_or(Shard()),
                          .jobs = arguments.jobs,
                          .command = arguments.command,
                          .progress = std::bind_front(&Progress::show, &progress)};
  if (arguments.run.seed) options.seed = *arguments.run.seed;
  if (!arguments.findings.empty()) options.findings = arguments.findings;
  return options;
}

// Tells campaigns apart by what they try, and not by where their files lie. A sample of the
// generator's output, and the built-in cases, tell most versions of Lockstep apart too.
std::string campaign_name(const CampaignOptions& options, std::span<const NamedProgram> files,
                          std::string_view flags) {
  props::Choices choices(options.seed);
  std::string cases = program_text(generate_program(choices));
  for (const NamedProgram& file : files) cases += program_text(file.program);
  for (const Scene& scene : built_in_scenes()) cases += scene.name;
  for (const BuiltInProgram& program : built_in_programs()) cases += program.text;
  return fmt::format("cases {:016x}, --seed {} --random {}{}{}",
                     checksum(std::as_bytes(std::span(cases))), options.seed,
                     options.generated_programs, flags.empty() ? "" : " ", flags);
}

}  // namespace

Result<Reply> parity_command(const Arguments& arguments, std::span<const NamedProgram> programs,
                             std::span<const NamedSources> sources) {
  if (!sources.empty() && (arguments.shard || !arguments.backend.empty())) {
    return fail(ErrorCode::kInvalidArgument,
                "--shard and --backend take only programs that list tasks");
  }
  Progress progress;
  const CampaignOptions options = campaign_options(arguments, progress);
  Result<GateReport> report;
  std::string flags;
  if (arguments.backend.empty()) {
    const props::RigOptions rig = rig_options(arguments);
    report = run_gate(arguments.programs.empty() ? built_in_scenes() : std::vector<Scene>(),
                      programs, options, rig);
    flags = flags_of(rig);
  } else {
    Result<Features> features = parse_features(arguments.backend_features);
    LOCKSTEP_TRY(features);
    BackendOptions backend{arguments.backend, std::move(*features), arguments.backend_timeout,
                           arguments.only_arch};
    if (arguments.names_runtime) backend.runtime = arguments.run.runtime;
    report = run_backend_gate(programs, options, backend);
    // Shards may well run on different devices.
    backend.command = "COMMAND";
    flags = flags_of(backend);
  }
  LOCKSTEP_TRY(report);
  LOCKSTEP_TRY(add_parity_of_sources(arguments, sources, *report));
  if (report->stopped_early && props::stop_requested()) {
    // So that the JUnit report, and a merge, do not pass for whole.
    const Shard& shard = options.shard;
    report->cases.push_back(
        {.kind = CaseKind::kGenerated,
         .name = arguments.shard ? fmt::format("the rest of shard {}/{}", shard.number, shard.count)
                                 : "the rest",
         .agreement = fmt::format("interrupted after {} scenes and {} programs", report->scenes,
                                  report->programs),
         .skipped = true,
         .position = std::numeric_limits<std::int64_t>::max()});
  }
  return gate_reply(arguments, std::move(*report),
                    arguments.shard ? campaign_name(options, programs, flags) : "");
}

}  // namespace lockstep::conformance
