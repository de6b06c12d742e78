#include "conformance/scenes/scene.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ostream>

#include "runtime/worker/worker.h"

namespace lockstep::conformance {
namespace {

struct SceneCase {
  Scene scene;
  const Arch* arch;
  bool seeded;

  friend std::ostream& operator<<(std::ostream& out, const SceneCase& one) {
    return out << one.scene.name << '_' << one.arch->name << (one.seeded ? "_seeded" : "_threaded");
  }
};

std::vector<SceneCase> all_cases() {
  std::vector<SceneCase> cases;
  for (const Scene& scene : built_in_scenes()) {
    for (const Arch* arch : architectures()) {
      for (const bool seeded : {true, false}) cases.push_back({scene, arch, seeded});
    }
  }
  return cases;
}

class BuiltInScene : public testing::TestWithParam<SceneCase> {};

std::string verdict_of(const SceneResult& result) {
  return result.verdict ? std::to_string(*result.verdict) : to_string(result.verdict.error());
}

TEST_P(BuiltInScene, GivesItsExpectedResultInEveryMode) {
  const auto& [scene, arch, seeded] = GetParam();
  RunOptions options{.poison = 7};
  if (seeded) options.seed = 11;
  Worker reference(*arch);
  const SceneResult program = scene.run(reference, options, SceneMode::kProgram).value();
  EXPECT_THAT(program.mismatches, testing::IsEmpty());

  for (const SceneMode mode : {SceneMode::kEager, SceneMode::kReplayed}) {
    SCOPED_TRACE(mode == SceneMode::kEager ? "launched eagerly" : "replayed");
    Worker worker(*arch);
    const SceneResult launched = scene.run(worker, options, mode).value();
    EXPECT_THAT(launched.mismatches, testing::IsEmpty());
    EXPECT_EQ(verdict_of(launched), verdict_of(program));
    // One seed is one schedule in every mode, so even unordered sums agree.
    if (seeded || scene.variation != Variation::kUnorderedSums) {
      EXPECT_TRUE(launched.tensors == program.tensors);
    }
    EXPECT_EQ(worker.device_bytes_in_use(), 0U);
    EXPECT_EQ(worker.device().streams().live_handles(), 0U);
  }
}

INSTANTIATE_TEST_SUITE_P(All, BuiltInScene, testing::ValuesIn(all_cases()),
                         testing::PrintToStringParamName());

TEST(Scenes, NeedAFreshWorker) {
  const Scene scene = built_in_scenes().front();
  Worker worker;
  ASSERT_TRUE(scene.run(worker, {}, SceneMode::kProgram));
  const Result<SceneResult> again = scene.run(worker, {}, SceneMode::kProgram);
  ASSERT_FALSE(again);
  EXPECT_THAT(again.error().message, testing::HasSubstr("the name is taken"));
}

}  // namespace
}  // namespace lockstep::conformance
