#include "conformance/parity/gate.h"

#include <fmt/core.h>

#include <algorithm>

#include "conformance/parity/scene_parity.h"
#include "props/generate/generator.h"
#include "props/oracles/finding.h"
#include "props/reference/interpreter.h"
#include "runtime/packet/image.h"

namespace lockstep::conformance {
namespace {

using Clock = std::chrono::steady_clock;

// The flags of `lockstep parity` that give these options.
std::string flags_of(const props::RigOptions& options) {
  const props::RigOptions defaults;
  std::string flags;
  const auto add = [&flags](std::string_view flag, auto value) {
    flags += fmt::format("{}{} {}", flags.empty() ? "" : " ", flag, value);
  };
  if (options.threads && options.threads != defaults.threads) add("--threads", *options.threads);
  if (options.aicpu_threads != defaults.aicpu_threads)
    add("--aicpu-threads", options.aicpu_threads);
  if (options.kernel_timeout != defaults.kernel_timeout) {
    add("--kernel-timeout", std::chrono::duration<double>(options.kernel_timeout).count());
  }
  return flags;
}

std::string agreement_on(const Result<std::uint64_t>& completed) {
  if (completed) return fmt::format("completed {}", *completed);
  return fmt::format("all sides refuse it alike: {}", name_of(completed.error().code));
}

class Gate {
 public:
  explicit Gate(const GateOptions& options)
      : options_(options), flags_(flags_of(options.rig)), rig_(options.rig) {}

  void try_scenes(std::span<const Scene> scenes) {
    const std::vector<props::RunSetup> setups = props::draw_setups(options_.seed, options_.rig);
    for (std::size_t done = 0; done < scenes.size(); ++done) {
      if (!begin_case("scenes", done, scenes.size())) return;
      const SceneParity parity = examine_scene(scenes[done], setups);
      ++report_.scenes;
      report_.schedules += parity.schedules;
      end_case({CaseKind::kScene, scenes[done].name, agreement_on(parity.completed),
                parity.mismatch.transform([this](const auto& found) { return of_scene(found); })});
    }
  }

  void try_files(std::span<const NamedProgram> files, std::span<const std::string> agreements) {
    for (std::size_t done = 0; done < files.size(); ++done) {
      if (!begin_case("program files", done, files.size())) return;
      end_case({CaseKind::kFile, files[done].name, agreements[done],
                examine(files[done].program, options_.seed)});
    }
  }

  void try_generated() {
    Random random(options_.seed);
    const std::uint64_t refused_before = report_.refused;
    std::uint64_t in_parity = 0;
    GateCase together{CaseKind::kGenerated, fmt::format("seed {}", options_.seed)};
    for (std::uint64_t done = 0; done < options_.generated_programs; ++done) {
      if (!begin_case("generated programs", done, options_.generated_programs)) break;
      props::Choices choices(random.next());
      const props::Program program = generate_program(choices, {props::Mistakes::kSometimes});
      if (std::optional<GateMismatch> mismatch = examine(program, random.next() >> 32)) {
        end_case({CaseKind::kGenerated, fmt::format("{}, program {}", together.name, done), "",
                  std::move(mismatch)});
      } else {
        ++in_parity;
        together.time += Clock::now() - case_start_;
      }
    }
    together.agreement = fmt::format("{} in parity, of which all sides refuse {} alike", in_parity,
                                     report_.refused - refused_before);
    if (in_parity > 0) report_.cases.push_back(std::move(together));
  }

  GateReport finish() {
    report_.programs = rig_.programs_tried();
    report_.schedules += rig_.schedules_tried();
    report_.excused.assign(rig_.excuses_used().begin(), rig_.excuses_used().end());
    return std::move(report_);
  }

 private:
  // False once the gate has seen enough.
  bool begin_case(std::string_view activity, std::uint64_t done, std::uint64_t total) {
    report_.stopped_early = mismatches_ == kMostMismatches;
    if (report_.stopped_early) return false;
    if (options_.progress) options_.progress(activity, done, total);
    case_start_ = Clock::now();
    return true;
  }

  void end_case(GateCase tried) {
    tried.time = Clock::now() - case_start_;
    if (tried.mismatch) ++mismatches_;
    report_.cases.push_back(std::move(tried));
  }

  [[nodiscard]] GateMismatch of_scene(const props::Mismatch& mismatch) const {
    const std::string replay = fmt::format("lockstep parity --seed {}{}{}", options_.seed,
                                           flags_.empty() ? "" : " ", flags_);
    return {mismatch.claim, replay, fmt::format("{}\nreplay: {}\n", to_string(mismatch), replay)};
  }

  std::optional<GateMismatch> examine(const props::Program& program, std::uint64_t seed) {
    const std::uint64_t schedules_before = rig_.schedules_tried();
    const std::optional<props::Mismatch> mismatch = rig_.examine(program, seed);
    if (!mismatch) {
      if (rig_.schedules_tried() == schedules_before) ++report_.refused;
      return std::nullopt;
    }
    if (options_.progress) options_.progress("shrinking mismatches", mismatches_, mismatches_ + 1);
    // A rig of its own keeps the shrinker's attempts out of the counts.
    props::Rig shrinking_rig(options_.rig);
    const props::Finding finding = shrink_finding(shrinking_rig, {program, seed, *mismatch});
    std::string report = report_finding(finding, options_.findings, options_.command, flags_);
    constexpr std::string_view kReplayLabel = "\nreplay: ";
    std::string replay = report.substr(report.rfind(kReplayLabel) + kReplayLabel.size());
    replay.pop_back();
    return GateMismatch{mismatch->claim, std::move(replay), std::move(report)};
  }

  const GateOptions& options_;
  std::string flags_;
  props::Rig rig_;
  GateReport report_;
  std::size_t mismatches_ = 0;
  Clock::time_point case_start_;
};

}  // namespace

std::string_view name_of(CaseKind kind) {
  switch (kind) {
    case CaseKind::kScene: return "scene";
    case CaseKind::kFile: return "file";
    case CaseKind::kGenerated: break;
  }
  return "generated";
}

std::size_t GateReport::mismatches() const {
  return std::ranges::count_if(cases, [](const GateCase& one) { return one.mismatch.has_value(); });
}

Result<GateReport> run_gate(std::span<const Scene> scenes, std::span<const NamedProgram> programs,
                            const GateOptions& options) {
  for (const props::RunSetup& setup : props::draw_setups(options.seed, options.rig)) {
    LOCKSTEP_TRY(Device(*setup.arch).check(setup.options));
  }
  std::vector<std::string> agreements;
  for (const NamedProgram& file : programs) {
    const props::Verdict verdict = props::interpret(file.program);
    const Result<std::uint64_t> completed = verdict ? Result<std::uint64_t>(verdict->completed)
                                                    : std::unexpected(verdict.error().error);
    if (!completed && completed.error().code == ErrorCode::kOutOfMemory) {
      return fail(ErrorCode::kOutOfMemory,
                  fmt::format("{} is too large to compare: {}", in_quotes(file.name),
                              completed.error().message));
    }
    const std::optional<std::size_t> row = props::find_allowed_difference(file.program);
    agreements.push_back(
        row ? fmt::format("each chip matches the interpreter, and {} lets them differ",
                          props::allowed_differences()[*row].name)
            : agreement_on(completed));
  }
  Gate gate(options);
  gate.try_scenes(scenes);
  gate.try_files(programs, agreements);
  gate.try_generated();
  return gate.finish();
}

}  // namespace lockstep::conformance
