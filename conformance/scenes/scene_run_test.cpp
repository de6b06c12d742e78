#include "conformance/scenes/scene_run.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "conformance/scenes/kernels.h"

namespace lockstep::conformance {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

// A scene whose one task computes y = x + x.
class Judging : public testing::Test {
 protected:
  Orchestrate doubling(const std::vector<float>& x, const Expected& y) {
    run_.in("x", x);
    run_.out("y", y);
    return [add = run_.kernel("add", CoreType::kAiv, pairwise_kernel(std::plus()))](
               Orchestration& graph) {
      const Tensor in = graph.tensor("x");
      graph.submit(add, TaskArgs().add_input(in, in).add_output(graph.tensor("y")));
    };
  }

  Worker worker_;
  RunOptions options_{.seed = 0};
  SceneRun run_{worker_, options_};
};

void submit_nothing(Orchestration& /*graph*/) {}

TEST_F(Judging, ReturnsTheCountAndTheBytes) {
  const SceneResult result = run_.expect_tasks(1, doubling({1}, {{2}})).value();
  EXPECT_EQ(result.verdict, 1U);
  const ReturnedTensor two{"y", {std::byte{0}, std::byte{0}, std::byte{0}, std::byte{0x40}}};
  EXPECT_THAT(result.tensors, ElementsAre(two));
  EXPECT_THAT(result.mismatches, IsEmpty());
}

TEST_F(Judging, FindsElementsPastTheToleranceAndNaNs) {
  const Orchestrate scene = doubling({2, 2.0625F, NAN}, {{3, 3, 3}, 0.25});
  EXPECT_THAT(run_.expect_tasks(1, scene).value().mismatches,
              ElementsAre("y: 2 of 3 elements are outside the tolerance of 0.25; element 1 is "
                          "4.125, not 3"));
}

TEST_F(Judging, FindsAWrongVerdict) {
  const Orchestrate scene = doubling({1}, {{2}});
  EXPECT_THAT(
      run_.expect_tasks(2, scene).value().mismatches,
      ElementsAre("expected 2 tasks completed, got 1 tasks completed", "expected 2 slots, got 1"));
  EXPECT_THAT(run_.expect_tasks(0, submit_nothing).value().mismatches,
              ElementsAre(HasSubstr("got error[unwritten-output]")));
  EXPECT_THAT(run_.expect_refusal({ErrorCode::kWriteToInput}, scene).value().mismatches,
              ElementsAre("expected error[write-to-input], got 1 tasks completed"));
  EXPECT_THAT(run_.expect_refusal({ErrorCode::kWriteToInput}, submit_nothing).value().mismatches,
              ElementsAre(HasSubstr("got error[unwritten-output]")));
}

TEST_F(Judging, FindsTasksThatShouldHaveBeenAGraph) {
  EXPECT_THAT(
      run_.expect({.completed = 1, .records = 1, .hits = 2}, doubling({1}, {{2}}))->mismatches,
      ElementsAre("expected 1 graph records, got 0", "expected 2 graph hits, got 0",
                  "no Definition was built"));
}

TEST_F(Judging, FindsAGraphThatIsRecordedOnEveryRun) {
  worker_.limit_definition_cache(0);
  const auto call = [](Orchestration& graph) {
    graph.submit_graph([](GraphBody& body) { body.submit_dummy({}); }, TaskArgs());
  };
  EXPECT_THAT(run_.expect({.completed = 1, .records = 1}, call)->mismatches,
              ElementsAre("second run: expected 0 graph records, got 1",
                          "second run: expected 1 graph hits, got 0"));
}

TEST_F(Judging, FindsAChangeOutsideTheExpectedPositions) {
  run_.add("x", Direction::kInOut, std::vector<float>(4), {.values = {5}, .positions = {1}});
  const auto setting = [](std::uint32_t position) {
    return [position](Orchestration& graph) {
      graph.set(graph.tensor("x"), {1}, 5);
      graph.set(graph.tensor("x"), {position}, 5);
    };
  };
  EXPECT_THAT(run_.expect_tasks(0, setting(1))->mismatches, IsEmpty());
  for (const std::uint32_t position : {0, 2, 3}) {
    EXPECT_THAT(run_.expect_tasks(0, setting(position))->mismatches,
                ElementsAre("x: element " + std::to_string(position) + " should not have changed"));
  }
}

TEST_F(Judging, FindsAPhraseMissingFromARefusal) {
  run_.out("y", {{2}});
  const Refusal refusal{ErrorCode::kUnwrittenOutput, {"INOUT", "absent"}};
  EXPECT_THAT(run_.expect_refusal(refusal, submit_nothing).value().mismatches,
              ElementsAre(StartsWith("'absent' is missing from error[unwritten-output]")));
}

}  // namespace
}  // namespace lockstep::conformance
