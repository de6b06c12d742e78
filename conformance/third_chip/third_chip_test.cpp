// The proof of the arch/ boundary: the libraries, as built for every other program, linked with a
// longer list of chips.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "arch/a2a3/a2a3.h"
#include "arch/a5/a5.h"
#include "arch/limits.h"
#include "conformance/parity/scene_parity.h"
#include "conformance/third_chip/tiny.h"
#include "fuzz/mailbox/target.h"
#include "fuzz/packet/target.h"
#include "fuzz/support/seed_files.h"
#include "props/generate/generator.h"
#include "props/reference/interpreter.h"

// The linker then has no need of arch/arch.cpp.
std::span<const lockstep::Arch* const> lockstep::architectures() {
  static constexpr std::array kWithTiny{&kA2a3, &kA5, &conformance::kTiny};
  static_assert(std::ranges::all_of(kWithTiny, is_within_limits));
  return kWithTiny;
}

namespace lockstep::conformance {
namespace {

using testing::HasSubstr;

// Its attention is one sync_start group of 24 clusters.
constexpr std::string_view kSceneForLargeChips = "qwen_decode";

// Once on a2a3, to compare with, and then in each way on the chip. Empty if all is well.
std::string mismatch_of(const Scene& scene, const Arch& chip) {
  const RunOptions counted{.seed = 2, .trace = true, .trace_level = TraceLevel::kPmu};
  const std::vector<props::RunSetup> setups{{&kA2a3, {.seed = 1}},
                                            {&chip, counted},
                                            {&chip, {.seed = 3, .aicpu_threads = 2}},
                                            {&chip, {.threads = 2}}};
  const SceneParity parity = examine_scene(scene, setups);
  return parity.mismatch ? to_string(*parity.mismatch) : "";
}

Scene scene_named(std::string_view name) {
  const std::vector<Scene> scenes = built_in_scenes();
  return scenes.at(std::ranges::find(scenes, name, &Scene::name) - scenes.begin());
}

TEST(ThirdChip, IsFoundByName) { EXPECT_EQ(find_arch("tiny"), &kTiny); }

TEST(ThirdChip, RunsTheScenesAsTheFirstChipDoes) {
  for (const Scene& scene : built_in_scenes()) {
    if (scene.name == kSceneForLargeChips) continue;
    EXPECT_EQ(mismatch_of(scene, kTiny), "") << scene.name;
  }
}

TEST(ThirdChip, RefusesTheSceneThatIsTooWideForIt) {
  Worker worker(kTiny);
  const SceneResult result =
      scene_named(kSceneForLargeChips).run(worker, {.seed = 1}, SceneMode::kProgram).value();
  ASSERT_FALSE(result.verdict);
  EXPECT_EQ(result.verdict.error().code, ErrorCode::kSyncStartTooWide);
}

TEST(ThirdChip, UpholdsTheClaimsOnGeneratedPrograms) {
  props::Rig rig;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    props::Choices choices(seed);
    const props::Mistakes mistakes = seed % 4 == 0 ? props::Mistakes::kOne : props::Mistakes::kNone;
    props::Program program = generate_program(choices, {mistakes});
    if (mistakes == props::Mistakes::kNone) {
      const props::Verdict verdict = interpret(program, kTiny);
      ASSERT_TRUE(verdict) << "seed " << seed << ": " << to_string(verdict.error().error);
    }
    const props::Effort effort = seed % 7 == 0 ? props::Effort::kThorough : props::Effort::kSampled;
    props::Trial trial = draw_trial(std::move(program), seed, {}, effort);
    ASSERT_EQ(trial.runs.back().setup.arch, &kTiny);
    const std::optional<props::Mismatch> mismatch = rig.examine(std::move(trial));
    ASSERT_FALSE(mismatch) << "seed " << seed << ": " << to_string(*mismatch);
  }
}

TEST(ThirdChip, RunsPacketsThatWereBuiltForOtherChips) {
  fuzz::PacketTarget target;
  int completed = 0;
  for (const auto& [name, bytes] : fuzz::seed_files("packet")) {
    EXPECT_EQ(target.examine(bytes), std::nullopt) << name;
    completed += target.last_fate() == fuzz::PacketTarget::Fate::kCompleted ? 1 : 0;
  }
  EXPECT_GE(completed, 10);
}

TEST(ThirdChip, HasAMailboxThatKeepsItsEntries) {
  fuzz::expect_seeds_to_meet("mailbox", fuzz::examine_mailbox, {});
}

TEST(ChipThatBreaksTheContract, IsCaughtLosingTheValueOfACompletion) {
  Arch broken = kTiny;
  broken.completions.decode = [](const std::byte* entry) {
    Completion completion = TinyCompletions::decode(entry);
    completion.expected_value <<= 8;
    return completion;
  };
  EXPECT_THAT(mismatch_of(scene_named("async_counter"), broken), HasSubstr("deadlock"));
}

TEST(ChipThatBreaksTheContract, IsCaughtClaimingThatItsCountsOutlastTheNextKernel) {
  Arch broken = kTiny;
  broken.pmu.outlasts_next_kernel = true;
  EXPECT_THAT(mismatch_of(scene_named("spmd_multi_block"), broken), HasSubstr("stale PMU slot"));
}

}  // namespace
}  // namespace lockstep::conformance
