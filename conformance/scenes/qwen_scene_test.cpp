#include "conformance/scenes/qwen_scene.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "runtime/build/host_build.h"
#include "runtime/graph/definition.h"
#include "runtime/packet/task_shape.h"

namespace lockstep::conformance::qwen {
namespace {

using testing::Contains;
using testing::IsEmpty;
using testing::Pair;
using testing::StartsWith;
using testing::UnorderedElementsAre;

class Qwen : public testing::Test {
 protected:
  SceneResult decode(Layers form = Layers::kAsGraphCalls) {
    const RunOptions options{.seed = 3, .poison = 5};
    SceneRun run(worker_, options);
    return run_decode(run, kNarrow.size, inputs_, expected_, form).value();
  }

  // Changes what the device gets, and not what is expected.
  void zero_last_layer_of(const std::string& name) {
    auto& values = std::get<std::vector<BFloat16>>(inputs_.at(name));
    std::ranges::fill(std::span(values).last(values.size() / kNarrow.size.layers), BFloat16{});
  }

  Worker worker_;
  Inputs inputs_ = make_inputs(kNarrow);
  Outputs expected_ = compute_on_host(kNarrow, inputs_);
};

TEST_F(Qwen, IsTenTasksAndOneDefinitionOf277Nodes) {
  const SceneResult result = decode();
  ASSERT_THAT(result.mismatches, IsEmpty());
  EXPECT_EQ(result.counters.slots, 10U);
  ASSERT_EQ(worker_.last_build()->definitions.size(), 1U);
  const Definition& layer = *worker_.last_build()->definitions.begin()->second;
  EXPECT_EQ(layer.nodes, 277U);
  EXPECT_EQ(layer.accesses.size(), 26U);
  EXPECT_EQ(layer.view.image.heap_bytes, 0U);

  std::map<std::string, int> census;
  for (const TaskRecord& node : layer.view.image.tasks) {
    if (node.kind != TaskKind::kGraphNode) continue;
    if (node.lane_mask() == 0) {
      ++census["dummy"];
    } else if (const TaskShape shape = shape_of(node.lane_mask()); !is_mix(shape)) {
      ++census[shape == TaskShape::kAic ? "AIC" : "AIV"];
    } else {
      ++census["MIX"];
      EXPECT_EQ(node.blocks, 24U);
      EXPECT_EQ(node.sync_start, 1);
      EXPECT_EQ(node.arg_count, 17);
    }
  }
  EXPECT_THAT(census, UnorderedElementsAre(Pair("AIC", 235), Pair("AIV", 29), Pair("MIX", 1),
                                           Pair("dummy", 12)));
}

TEST_F(Qwen, MeansTheSameTaskByTask) {
  EXPECT_THAT(decode(Layers::kTaskByTask).mismatches, IsEmpty());
}

TEST_F(Qwen, NoticesOneLayerWithoutAttention) {
  zero_last_layer_of("wo");
  EXPECT_THAT(decode().mismatches, Contains(StartsWith("out: ")));
}

TEST_F(Qwen, NoticesOneLayerThatAttendsToAllTokensAlike) {
  zero_last_layer_of("wq");
  EXPECT_THAT(decode().mismatches, Contains(StartsWith("out: ")));
}

TEST_F(Qwen, NoticesOneLayerWithoutItsMlp) {
  zero_last_layer_of("wdown");
  EXPECT_THAT(decode().mismatches, Contains(StartsWith("out: ")));
}

}  // namespace
}  // namespace lockstep::conformance::qwen
