#include "conformance/check/test_support.h"

namespace lockstep::conformance {
namespace {

using RaceTest = CheckTest;

TEST_F(RaceTest, NamesBothAccessesTheElementsASeedAndTheRemedy) {
  bool ordered = false;
  std::uint32_t line = 0;
  const auto program = [&](Orchestration& graph) {
    const Scope manual = graph.manual_scope();
    line = std::source_location::current().line();
    const TaskId read = copy(graph, graph.tensor(1), graph.tensor(2), TaskArgs().name("use")).id();
    TaskArgs refill = TaskArgs().name("refill");
    if (ordered) refill.after(read);
    fill(graph, graph.tensor("x").slice(0, 2, 4), 7, refill);
  };
  const Finding race = only("race", program);
  EXPECT_EQ(race.message,
            R"(task 1 "refill" writes "x" and does not wait for task 0 "use", which reads it)");
  ASSERT_EQ(race.accesses.size(), 2);
  EXPECT_EQ(race.accesses[0].task, 0);
  EXPECT_EQ(race.accesses[0].source.line, line + 1);
  EXPECT_THAT(race.accesses[1].source.file, testing::EndsWith("races_test.cpp"));
  EXPECT_EQ(race.elements->description, R"(32 elements of "x", from [2, 0] to [3, 15])");
  EXPECT_THAT(race.remedy, HasSubstr(R"(make task 1 "refill" wait for task 0 "use")"));
  EXPECT_EQ(y, std::vector(128, 200.0F));

  ASSERT_TRUE(race.seed);
  EXPECT_TRUE(race.seed_changes_results);
  ASSERT_TRUE(worker.run(args(), program, {.seed = race.seed}));
  EXPECT_EQ(y[32], 7);

  ordered = true;
  EXPECT_EQ(checked(program), kNoFindings);
}

TEST_F(RaceTest, InferenceOrdersAWriteAfterARead) {
  expect_silent([&](Orchestration& graph) {
    fill(graph, graph.tensor("x"), 1);
    copy(graph, graph.tensor("x"), graph.tensor("y"));
    fill(graph, graph.tensor("x"), 2);
  });
}

TEST_F(RaceTest, IsFoundWhenNoScheduleShowsIt) {
  options.seeds = 0;
  const Finding race = only("race", [&](Orchestration& graph) {
    fill(graph, graph.tensor("x"), 100);
    graph.submit(builtins.copy,
                 TaskArgs().add_input(graph.tensor("x")).no_dep().add_output(graph.tensor("y")));
  });
  EXPECT_FALSE(race.seed);
}

TEST_F(RaceTest, GoesByElements) {
  std::uint32_t step = 2;
  const auto program = [&](Orchestration& graph) {
    const Scope manual = graph.manual_scope();
    fill(graph, graph.tensor("x").slice(1, 0, 16, 2), 1);
    fill(graph, graph.tensor("x").slice(1, 1, 16, step).transpose(), 2);
  };
  expect_silent(program);
  step = 13;
  EXPECT_EQ(only("race", program).elements->count, 8);
}

TEST_F(RaceTest, ReductionsRaceOnlyWithOtherAccesses) {
  bool reads = false;
  const auto program = [&](Orchestration& graph) {
    const Scope manual = graph.manual_scope();
    const TaskArgs add = TaskArgs().add_reduction(graph.tensor("x")).add_input(graph.tensor("a"));
    const TaskId first = graph.submit(builtins.reduce_add, add).id();
    graph.submit(builtins.reduce_add, add);
    if (reads) copy(graph, graph.tensor("x"), graph.tensor("y"), TaskArgs().after(first));
  };
  expect_silent(program);
  reads = true;
  EXPECT_EQ(only("race", program).accesses.at(0).task, 1);
}

TEST_F(RaceTest, ALoopGivesOneFindingWithACount) {
  const Finding race = only("race", [&](Orchestration& graph) {
    const Scope manual = graph.manual_scope();
    for (std::uint32_t row = 0; row < 8; ++row) {
      fill(graph, graph.tensor("x").select(0, row), row);
      copy(graph, graph.tensor("x").select(0, row), graph.tensor("y").select(0, row));
    }
  });
  EXPECT_EQ(race.count, 8);
  EXPECT_EQ(race.accesses.at(1).task, 1);
}

void fill_body(GraphBody& graph, KernelId fill) {
  graph.submit(fill, TaskArgs().add_output(graph.tensor(0)).add_scalar(1));
}
void outer_body(GraphBody& graph, KernelId fill) {
  graph.submit_graph(fill_body, TaskArgs().add_tensors(graph.tensor(0).select(0, 1)), fill);
}

TEST_F(RaceTest, SeesThroughNestedCalls) {
  std::uint32_t row = 2;
  const auto program = [&](Orchestration& graph) {
    const Scope manual = graph.manual_scope();
    graph.submit_graph(outer_body, TaskArgs().add_inout(graph.tensor("x").slice(0, 2, 6)),
                       builtins.fill);
    fill(graph, graph.tensor("x").select(0, row), 5);
  };
  expect_silent(program);
  row = 3;
  const Finding race = only("race", program);
  EXPECT_THAT(race.accesses.at(0).path, ElementsAre(0, 0, 0));
  EXPECT_EQ(race.accesses.at(0).task, 3);
  EXPECT_EQ(race.elements->first, 48);
  EXPECT_THAT(race.remedy, HasSubstr("wait for task 0 with"));
}

TEST_F(RaceTest, ACounterOrdersTasksOnlyIfTheWaitNeedsTheirSignal) {
  const KernelId signal =
      kernel([](const KernelContext& task) { task.reduction<std::uint32_t>(0).add(0, 1); });
  std::uint32_t expected = 2;
  bool waits_first = false;
  const auto program = [&](Orchestration& graph) {
    const Scope manual = graph.manual_scope();
    const Tensor counter = graph.tensor("n").slice(0, 1, 2);
    const auto consume = [&] {
      const TaskId arrived =
          graph.submit(builtins.await, TaskArgs().add_input(counter).add_scalar(expected)).id();
      copy(graph, graph.tensor("x"), graph.tensor("y"), TaskArgs().after(arrived));
    };
    if (waits_first) consume();
    for (std::uint32_t row = 0; row < 2; ++row) {
      const TaskId written = fill(graph, graph.tensor("x").select(0, row), 1).id();
      graph.submit(signal, TaskArgs().add_reduction(counter).after(written));
    }
    if (!waits_first) consume();
  };
  for (const bool first : {false, true}) {
    waits_first = first;
    expected = 2;
    expect_silent(program);
    expected = 1;
    EXPECT_EQ(only("race", program).count, 2);
  }
}

TEST_F(RaceTest, AWaitRacesWithAResetOfItsCounter) {
  n[0] = 1;
  const CheckReport report = checked([&](Orchestration& graph) {
    const Scope manual = graph.manual_scope();
    const Tensor counter = graph.tensor("n").slice(0, 0, 1);
    graph.submit(builtins.await, TaskArgs().add_input(counter).add_scalar(1));
    fill(graph, counter, 2);
  });
  EXPECT_THAT(codes_of(report), ElementsAre("race"));
}

// Many readers after many writers, through one barrier, and then a chain.
TEST_F(RaceTest, FindsTheOneMissingEdgeAmong100000Tasks) {
  constexpr std::uint32_t kEach = 33'334;
  options.seeds = 0;
  const Finding race = only("race", [&](Orchestration& graph) {
    const Tensor sum = graph.tensor("x").at({0, 0});
    const Tensor copies = graph.allocate({DType::kF32, {kEach}});
    const Scope manual = graph.manual_scope();
    TaskArgs barrier;
    for (std::uint32_t task = 0; task < kEach; ++task) {
      barrier.after(graph
                        .submit(builtins.reduce_add,
                                TaskArgs().add_reduction(sum).add_input(graph.tensor(0).at({0, 0})))
                        .id());
    }
    const TaskId summed = graph.submit_dummy(barrier).id();
    TaskArgs second_barrier;
    for (std::uint32_t task = 0; task < kEach; ++task) {
      const TaskId id = copy(graph, sum, copies.at({task}), TaskArgs().after(summed)).id();
      if (task != 20'000) second_barrier.after(id);
    }
    TaskId last = graph.submit_dummy(second_barrier).id();
    for (std::uint32_t task = 0; task < kEach; ++task)
      last = fill(graph, sum, 1, TaskArgs().after(last)).id();
  });
  EXPECT_EQ(race.accesses.at(0).task, kEach + 1 + 20'000);
  EXPECT_EQ(race.count, 1);
}

}  // namespace
}  // namespace lockstep::conformance
