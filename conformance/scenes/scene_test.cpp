#include "conformance/scenes/scene.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ostream>

#include "conformance/scenes/paged/scenes.h"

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

TEST_P(BuiltInScene, StreamsInTheRingsThatItNeedsAndNoLess) {
  const auto& [scene, arch, seeded] = GetParam();
  RunOptions options{.poison = 7, .runtime = Runtime::kStreaming};
  if (seeded) options.seed = 11;
  const auto stream = [&] {
    Worker worker(*arch);
    return scene.run(worker, options, SceneMode::kProgram).value();
  };
  const SceneResult roomy = stream();
  EXPECT_THAT(roomy.mismatches, testing::IsEmpty());
  if (!roomy.verdict) return;
  const RingSizes tight = options.rings = at_least(each_ring({1, 1, 1}), roomy.rings.needed);
  EXPECT_THAT(stream().mismatches, testing::IsEmpty());

  for (std::uint32_t ring = 0; seeded && ring < kRings; ++ring) {
    for (const auto resource : {&RingSize::slots, &RingSize::heap_bytes}) {
      options.rings = tight;
      if (--(options.rings[ring].*resource) == 0) continue;
      EXPECT_THAT(verdict_of(stream()), testing::StartsWith("error[deadlock]")) << "ring " << ring;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, BuiltInScene, testing::ValuesIn(all_cases()),
                         testing::PrintToStringParamName());

TEST(Scenes, RingWrapPassesAtItsFullSize) {
  const paged::Problem problem = paged::ring_wrap_problem();
  for (const Arch* arch : architectures()) {
    RunOptions options{.poison = 7, .runtime = Runtime::kStreaming};
    if (arch == architectures().front()) options.seed = 11;
    Worker worker(*arch);
    SceneRun run(worker, options);
    const SceneResult result = by_chunk(run, problem, paged::kRingWrapHeapBytes).value();
    EXPECT_THAT(result.mismatches, testing::IsEmpty());
    EXPECT_EQ(result.counters.slots, 258U);
    EXPECT_EQ(result.rings.needed[2].heap_bytes, 322U << 10);
  }
}

TEST(Scenes, TakeThePathsThatTheyAreFor) {
  const std::vector<Scene> scenes = built_in_scenes();
  for (const auto& [name, probe] : {std::pair("ring_wrap_narrow", Probe::kRingWrapped),
                                    std::pair("ring_wrap_narrow", Probe::kWaitedForHeap),
                                    std::pair("initial_values", Probe::kWaitedForHeap),
                                    std::pair("blocking_get", Probe::kWaitedForElement),
                                    std::pair("blocking_set", Probe::kWaitedForElement),
                                    std::pair("early_dispatch", Probe::kEarlyDispatchStarted)}) {
    Probes reached;
    for (std::uint64_t seed = 1; seed <= 4; ++seed) {
      Worker worker;
      ASSERT_TRUE(
          std::ranges::find(scenes, name, &Scene::name)
              ->run(worker, {.seed = seed, .runtime = Runtime::kStreaming}, SceneMode::kProgram));
      reached |= worker.device().probes();
    }
    EXPECT_TRUE(reached[std::to_underlying(probe)]) << name << ": " << name_of(probe);
  }
}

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
