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

TEST_P(BuiltInScene, GivesItsExpectedResult) {
  const auto& [scene, arch, seeded] = GetParam();
  RunOptions options{.poison = 7};
  if (seeded) options.seed = 11;
  Worker worker(*arch);
  const Result<SceneResult> result = scene.run(worker, options);
  ASSERT_TRUE(result) << to_string(result.error());
  EXPECT_THAT(result->mismatches, testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(All, BuiltInScene, testing::ValuesIn(all_cases()),
                         testing::PrintToStringParamName());

TEST(Scenes, NeedAFreshWorker) {
  const Scene scene = built_in_scenes().front();
  Worker worker;
  ASSERT_TRUE(scene.run(worker, {}));
  const Result<SceneResult> again = scene.run(worker, {});
  ASSERT_FALSE(again);
  EXPECT_THAT(again.error().message, testing::HasSubstr("the name is taken"));
}

}  // namespace
}  // namespace lockstep::conformance
