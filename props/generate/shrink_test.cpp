#include "props/generate/shrink.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "props/generate/generator.h"
#include "props/program/signature.h"
#include "props/program/test_support.h"
#include "props/program/walk.h"
#include "props/reference/conflicts.h"
#include "props/reference/interpreter.h"

namespace lockstep::props {
namespace {

TEST(Shrink, EveryChainOfCandidatesIsWellFormedAndEnds) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Choices choices(seed);
    Program program = generate_program(choices, {Mistakes::kSometimes});
    for (int steps = 0;; ++steps) {
      ASSERT_LT(steps, 5000);
      const SimplerPrograms simpler(program);
      if (simpler.size() == 0) break;
      const Program next = simpler.at(choices.below(simpler.size()));
      ASSERT_NE(next, program);
      ASSERT_EQ(parsed(program_text(next)), next);
      program = next;
    }
    EXPECT_EQ(program, Program{});
  }
}

TEST(Shrink, ARefusalNeedsHardlyAnyTasks) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Choices choices(seed);
    const Program program = generate_program(choices, {Mistakes::kOne});
    const Verdict verdict = interpret(program);
    if (verdict) continue;
    const auto refused_alike = [&](const Program& candidate) {
      const Verdict again = interpret(candidate);
      return !again && again.error().error.code == verdict.error().error.code;
    };
    const Program small = shrink(program, refused_alike);
    EXPECT_TRUE(refused_alike(small));
    // Only a late element access needs a task before it.
    const bool is_late = verdict.error().error.code == ErrorCode::kHostElementAccess;
    EXPECT_LE(tasks_of(small).size(), is_late ? 2 : 1) << program_text(small);
    EXPECT_TRUE(small.graphs.empty() || !steps_of<GraphCall>(small).empty());
  }
}

TEST(Shrink, AConflictInAValidProgramNeedsTwoTasks) {
  const auto has_conflict = [](const Program& program) {
    return interpret(program) &&
           !std::ranges::all_of(find_conflicts(program).direct, &BitSet::empty);
  };
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Choices choices(seed);
    const Program program = generate_program(choices);
    if (!has_conflict(program)) continue;
    const Program small = shrink(program, has_conflict);
    EXPECT_EQ(small.root.steps.size(), 2) << program_text(small);
    EXPECT_LE(small.tensors.size(), 3) << program_text(small);
  }
}

TEST(Shrink, AFaultThatNeedsACallKeepsOneCallOfOneNode) {
  const auto runs_a_node = [](const Program& program) {
    if (!interpret(program)) return false;
    return std::ranges::any_of(expand(program).root.nodes,
                               [](const Node& node) { return !node.nodes.empty(); });
  };
  int shrunk = 0;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Choices choices(seed);
    const Program program = generate_program(choices);
    if (!runs_a_node(program)) continue;
    const Program small = shrink(program, runs_a_node);
    EXPECT_EQ(small.root.steps.size(), 1) << program_text(small);
    const Body& graph = small.graphs.at(std::get<GraphCall>(small.root.steps[0]).graph);
    EXPECT_EQ(graph.root.steps.size(), 1) << program_text(small);
    EXPECT_LE(graph.params.size() + graph.scalars.size(), 2) << program_text(small);
    ++shrunk;
  }
  EXPECT_GT(shrunk, 5);
}

TEST(Shrink, FindsTheNarrowestFailingWidthAndKeepsNamesApart) {
  const std::string scope =
      scope_json(tensor_json("t", "i32", "[9]", "temp"),
                 task_json("fill", R"("t[2:]")", R"("scalars": [5], "blocks": 99)"));
  const Program small =
      shrink(parsed(program_json("", scope + "," + scope)), [](const Program& program) {
        const auto is_wide = [](const KernelTask* task) {
          return block_count(task->blocks, 1) >= 37;
        };
        return interpret(program) &&
               std::ranges::count_if(steps_of<KernelTask>(program), is_wide) == 2;
      });
  EXPECT_EQ(parsed(program_text(small)), small);
  for (const Step& step : small.root.steps)
    EXPECT_EQ(std::get<KernelTask>(step).blocks, Blocks(37));
  for (const Tensor& tensor : small.tensors) EXPECT_EQ(tensor.shape, Shape{1});
}

}  // namespace
}  // namespace lockstep::props
