// Declarations::kLoose: the habits of sources written for the reference, and their real mistakes.
#include "conformance/check/test_support.h"

namespace lockstep::conformance {
namespace {

// Whatever its tag.
float* floats(const KernelContext& task, std::size_t arg) {
  return records_at<float>(task.address(arg, task.call().args[arg].access()));
}

class LooseTest : public CheckTest {
 protected:
  LooseTest() { options.declarations = Declarations::kLoose; }

  // Whole tensors are declared, and scalars choose the rows.
  TaskId move_row(Orchestration& graph, const Tensor& from, int from_row, const Tensor& to,
                  int to_row, Access tag = Access::kReadWrite) const {
    return graph.submit(move, TaskArgs().add_input(from).add(to, tag).add_scalar(from_row, to_row))
        .id();
  }

  KernelId move = kernel([](const KernelContext& task) {
    std::memmove(floats(task, 1) + 16 * task.scalar<std::size_t>(1),
                 floats(task, 0) + 16 * task.scalar<std::size_t>(0), 64);
  });
  // Scalar 0 says whether it starts the sum.
  KernelId sum = kernel([](const KernelContext& task) {
    for (std::size_t i = 0; i < 128; ++i)
      floats(task, 1)[i] = floats(task, 0)[i] + (task.scalar<int>(0) != 0 ? 0 : floats(task, 1)[i]);
  });
};

void start_sum(GraphBody& graph, KernelId sum) {
  const Tensor total = graph.allocate({DType::kF32, {8, 16}, "total"});
  graph.submit(sum,
               TaskArgs().add_input(graph.tensor(0)).add_inout(total).add_scalar(graph.scalar(0)));
  graph.submit(sum, TaskArgs().add_input(total).add_inout(graph.tensor(1)).add_scalar(0));
}

TEST_F(LooseTest, AWriteFirstInoutIsSilentAndAReadFirstOneIsNot) {
  int starts = 1;
  const auto program = [&](Orchestration& graph) {
    graph.submit_graph(
        start_sum, TaskArgs().add_tensors(graph.tensor("a"), graph.tensor("x")).add_scalar(starts),
        sum);
  };
  for (const Runtime runtime : {Runtime::kHostBuilt, Runtime::kStreaming}) {
    options.run.runtime = runtime;
    starts = 1;
    expect_silent(program);
    starts = 0;
    const Finding read = only("uninitialized-read", program);
    EXPECT_THAT(read.accesses.at(0).path, ElementsAre(0, 0));
    EXPECT_EQ(read.elements->tensor, "total");
  }
  // The Definition that was recorded on trust is not used for an ordinary run.
  EXPECT_EQ(worker.run(args(), program).error().code, ErrorCode::kUninitializedRead);
}

TEST_F(LooseTest, GarbageThatReachesNoResultIsSilent) {
  int row = 0;
  const auto program = [&](Orchestration& graph) {
    const Tensor padded = graph.allocate({DType::kF32, {8, 16}, "padded"});
    const Tensor copied = graph.allocate({DType::kF32, {8, 16}, "copied"});
    move_row(graph, graph.tensor("a"), 0, padded, 0, Access::kWrite);
    graph.submit(sum, TaskArgs().add_input(padded).add_output(copied).add_scalar(1));
    move_row(graph, copied, row, graph.tensor("x"), 3);
  };
  expect_silent(program);
  row = 1;
  const Finding read = only("uninitialized-read", program);
  EXPECT_EQ(read.accesses.at(0).task, 1);
  EXPECT_EQ(read.elements->tensor, "padded");
}

TEST_F(LooseTest, APartlyWrittenOutputIsListedInANote) {
  for (const Runtime runtime : {Runtime::kHostBuilt, Runtime::kStreaming}) {
    options.run.runtime = runtime;
    const CheckReport report = check(
        worker, RunArgs().in("a", a).out("x", x),
        [&](Orchestration& graph) {
          graph.set(graph.tensor(1), {16}, 5);
          move_row(graph, graph.tensor(0), 0, graph.tensor(1), 0);
        },
        options);
    EXPECT_EQ(report, kNoFindings);
    ASSERT_THAT(codes_of(report), ElementsAre("unwritten-output"));
    EXPECT_EQ(report.findings[0].elements->description,
              R"(111 elements of "x", from [17] to [127])");
  }
}

TEST_F(LooseTest, TheCallerMaySayWhatStartsUndefined) {
  options.starts_undefined = [](const BufferRecord&, std::uint32_t argument) {
    return argument == 1;
  };
  only("uninitialized-read", [&](Orchestration& graph) {
    graph.submit(
        sum, TaskArgs().add_input(graph.tensor("a")).add_inout(graph.tensor("x")).add_scalar(0));
  });
}

TEST_F(LooseTest, AWideLoadThroughANarrowViewIsSilent) {
  const std::vector<float> large(40'000, 3);
  const auto program = [&](Orchestration& graph) {
    graph.submit(sum, TaskArgs()
                          .add_input(graph.tensor(0).slice(0, 0, 5))
                          .add_inout(graph.tensor(1))
                          .add_scalar(1));
  };
  EXPECT_THAT(check(worker, RunArgs().in("large", large).inout("x", x), program, options).findings,
              IsEmpty());
  EXPECT_THAT(codes_of(check(worker, RunArgs().in("large", large).inout("x", x), program)),
              ElementsAre("stray-read"));
  const std::vector<float> too_short(120, 3);
  EXPECT_THAT(
      codes_of(check(worker, RunArgs().in("short", too_short).inout("x", x), program, options)),
      ElementsAre("stray-read"));
}

TEST_F(LooseTest, UnorderedTasksRaceOnlyWhereTheyReallyMeet) {
  struct Rows {
    int read;
    int written;
  };
  const auto program = [&](Rows second) {
    return [=, this](Orchestration& graph) {
      const Scope manual = graph.manual_scope();
      move_row(graph, graph.tensor("x"), 0, graph.tensor("x"), 1);
      move_row(graph, graph.tensor("x"), second.read, graph.tensor("x"), second.written);
    };
  };
  // Every row holds the same values, so no write changes anything.
  expect_silent(program({0, 2}));
  expect_silent(program({2, 3}));
  x = a;
  EXPECT_EQ(only("race", program({2, 1})).elements->first, 16);
  EXPECT_EQ(only("race", program({1, 2})).elements->first, 16);
  EXPECT_EQ(only("race", program({2, 0})).elements->first, 0);
}

TEST_F(LooseTest, AWriteOfTheValueAlreadyThereStillRaces) {
  const KernelId restate = kernel([](const KernelContext& task) { *floats(task, 0) = 100; });
  only("race", [&](Orchestration& graph) {
    const Scope manual = graph.manual_scope();
    graph.submit(restate, TaskArgs().add_inout(graph.tensor("x")));
    move_row(graph, graph.tensor("x"), 0, graph.tensor("y"), 0);
  });
}

TEST_F(LooseTest, BlocksMayRepeatAWriteButNotDisagree) {
  const KernelId store = kernel([](const KernelContext& task) {
    *floats(task, 0) = static_cast<float>(task.block_index() * task.scalar<std::uint32_t>(0));
  });
  const auto program = [&](int factor) {
    return [=](Orchestration& graph) {
      graph.submit(store, TaskArgs().add_inout(graph.tensor("x")).add_scalar(factor).blocks(3));
    };
  };
  expect_silent(program(0));
  only("block-race", program(1));
}

TEST_F(LooseTest, AWriteToAnInputIsStillAMistake) {
  only("write-to-input", [&](Orchestration& graph) {
    move_row(graph, graph.tensor("a"), 0, graph.tensor("x"), 0, Access::kRead);
  });
}

TEST_F(LooseTest, PortabilityGoesByRealWritesToo) {
  options.portable = true;
  const auto program = [&](int row) {
    return [=, this](Orchestration& graph) {
      move_row(graph, graph.tensor("a"), 0, graph.tensor("x"), 0, Access::kWrite);
      move_row(graph, graph.tensor("a"), 1, graph.tensor("x"), row, Access::kWrite);
    };
  };
  expect_silent(program(1));
  only("portable-order", program(0));
}

}  // namespace
}  // namespace lockstep::conformance
