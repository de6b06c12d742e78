#include "conformance/parity/gate.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "conformance/parity/scene_parity.h"
#include "conformance/text/runtime_flag.h"
#include "props/generate/generator.h"
#include "props/search/finding.h"
#include "runtime/packet/image.h"

namespace lockstep::conformance {
namespace {

// What the jobs share.
struct Gate {
  std::span<const Scene> scenes;
  std::span<const NamedProgram> files;
  std::vector<std::string> file_agreements;
  const CampaignOptions& campaign;
  const props::RigOptions& rig;
  // Two jobs may shrink to the same file.
  std::mutex saving;
};

class RigExaminer final : public CaseExaminer {
 public:
  explicit RigExaminer(Gate& gate) : gate_(gate), flags_(flags_of(gate.rig)), rig_(gate.rig) {}

  Result<Examined> listed(std::size_t position) override {
    if (position < gate_.scenes.size()) return examine(gate_.scenes[position]);
    const std::size_t file = position - gate_.scenes.size();
    Examined examined =
        examine(gate_.files[file].program, gate_.campaign.seed, props::Effort::kThorough);
    examined.agreement = gate_.file_agreements[file];
    const std::string_view exhaustion =
        props::allowed_differences()[props::kRingExhaustionRow].name;
    if (gate_.rig.rings && std::ranges::count(examined.excuses, exhaustion) != 0)
      examined.agreement += "; streamed, it rightly does not fit these rings";
    return examined;
  }

  Result<Examined> generated(std::uint64_t program_seed, std::uint64_t schedule_seed) override {
    props::Choices choices(program_seed);
    return examine(generate_program(choices, props::kAnyProgram), schedule_seed,
                   props::Effort::kSampled);
  }

 private:
  [[nodiscard]] Examined examine(const Scene& scene) const {
    const std::uint64_t seed = gate_.campaign.seed;
    const SceneParity parity = examine_scene(scene, props::draw_setups(seed, gate_.rig),
                                             {gate_.rig.runtime, gate_.rig.rings});
    Examined examined{.agreement = agreement_on(parity.completed), .schedules = parity.schedules};
    if (!parity.mismatch) return examined;
    const std::string replay =
        fmt::format("lockstep parity --seed {}{}{}", seed, flags_.empty() ? "" : " ", flags_);
    examined.mismatch = {std::string(name_of(parity.mismatch->claim)), replay,
                         fmt::format("{}\nreplay: {}\n", to_string(*parity.mismatch), replay)};
    return examined;
  }

  Examined examine(props::Program program, std::uint64_t seed, props::Effort effort) {
    const std::uint64_t schedules_before = rig_.schedules_tried();
    const std::vector excuses_before(rig_.excuses_used().begin(), rig_.excuses_used().end());
    const std::optional<props::Mismatch> mismatch =
        rig_.examine(draw_trial(std::move(program), seed, gate_.rig, effort));
    Examined examined{.schedules = rig_.schedules_tried() - schedules_before};
    for (std::size_t row = 0; row < excuses_before.size(); ++row) {
      if (rig_.excuses_used()[row] != excuses_before[row])
        examined.excuses.emplace_back(props::allowed_differences()[row].name);
    }
    examined.refused = !mismatch && examined.schedules == 0;
    if (mismatch) examined.mismatch = shrink_and_save({rig_.recent_case(), *mismatch});
    return examined;
  }

  GateMismatch shrink_and_save(props::Finding found) {
    const props::Finding finding = shrink_finding(std::move(found));
    const std::scoped_lock lock(gate_.saving);
    std::string report = report_finding(finding, gate_.campaign.findings, gate_.campaign.command);
    constexpr std::string_view kReplayLabel = "\nreplay: ";
    std::string replay = report.substr(report.rfind(kReplayLabel) + kReplayLabel.size());
    replay.pop_back();
    return {std::string(name_of(finding.mismatch.claim)), std::move(replay), std::move(report)};
  }

  Gate& gate_;
  std::string flags_;
  props::Rig rig_;
};

Result<std::string> expected_agreement(const NamedProgram& file, std::optional<Runtime> only) {
  const props::Verdict verdict =
      props::interpret(file.program, *architectures().front(), only.value_or(Runtime::kHostBuilt));
  LOCKSTEP_TRY(check_is_comparable(verdict, file.name));
  if (const std::optional<std::size_t> row = props::find_allowed_difference(file.program)) {
    return fmt::format("each chip matches the interpreter, and {} lets them differ",
                       props::allowed_differences()[*row].name);
  }
  if (!only && !verdict && verdict.error().error.code == ErrorCode::kHostElementAccess) {
    return fmt::format("each runtime matches the interpreter, and {} lets them differ",
                       props::allowed_differences()[props::kLateElementAccessRow].name);
  }
  return agreement_with(verdict);
}

}  // namespace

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
  if (options.runtime) add("--runtime", runtime_flag(*options.runtime));
  if (options.rings) {
    const auto add_sizes = [&](std::string_view flag, std::uint64_t RingSize::* resource) {
      std::string sizes;
      for (const RingSize& ring : *options.rings)
        sizes += (sizes.empty() ? "" : ",") + std::to_string(ring.*resource);
      add(flag, sizes);
    };
    add_sizes("--window", &RingSize::slots);
    add_sizes("--heap", &RingSize::heap_bytes);
    add_sizes("--dependencies", &RingSize::dependencies);
  }
  return flags;
}

Status check_is_comparable(const props::Verdict& verdict, std::string_view name) {
  if (verdict || verdict.error().error.code != ErrorCode::kOutOfMemory) return {};
  return fail(ErrorCode::kOutOfMemory, fmt::format("{} is too large to compare: {}",
                                                   in_quotes(name), verdict.error().error.message));
}

std::string agreement_with(const props::Verdict& verdict) {
  return verdict ? agreement_on(verdict->completed)
                 : agreement_on(std::unexpected(verdict.error().error));
}

Result<GateReport> run_gate(std::span<const Scene> scenes, std::span<const NamedProgram> programs,
                            const CampaignOptions& campaign, const props::RigOptions& rig) {
  for (const props::RunSetup& setup : props::draw_setups(campaign.seed, rig)) {
    LOCKSTEP_TRY(Device(*setup.arch).check(setup.options));
  }
  Gate gate{scenes, programs, {}, campaign, rig};
  std::vector<ListedCase> listed;
  for (const Scene& scene : scenes) listed.push_back({CaseKind::kScene, scene.name});
  for (const NamedProgram& file : programs) {
    Result<std::string> agreement =
        campaign.shard.holds(listed.size()) ? expected_agreement(file, rig.runtime) : std::string();
    LOCKSTEP_TRY(agreement);
    gate.file_agreements.push_back(std::move(*agreement));
    listed.push_back({CaseKind::kFile, file.name});
  }
  return run_campaign(listed, campaign, [&] { return std::make_unique<RigExaminer>(gate); });
}

}  // namespace lockstep::conformance
