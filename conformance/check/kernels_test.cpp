#include <cmath>
#include <utility>

#include "conformance/check/fence.h"
#include "conformance/check/test_support.h"

namespace lockstep::conformance {
namespace {

class KernelTest : public CheckTest {
 protected:
  // One task, whose input is rows 2 and 3 of "a" and whose output is the same rows of "x".
  Orchestrate on_rows(KernelFunction function, std::int64_t blocks = 1) {
    return [id = kernel(std::move(function)), blocks](Orchestration& graph) {
      graph.submit(id, TaskArgs()
                           .add_input(graph.tensor("a").slice(0, 2, 4))
                           .add_output(graph.tensor("x").slice(0, 2, 4))
                           .blocks(blocks));
    };
  }
};

void copy_range(const KernelContext& task, std::size_t begin, std::size_t end) {
  for (std::size_t i = begin; i < end; ++i) task.output<float>(1)[i] = task.input<float>(0)[i];
}
float* output_of(const KernelContext& task) { return task.output<float>(1).readable().data(); }

TEST_F(KernelTest, AnHonestKernelIsSilent) {
  expect_silent(on_rows([](const KernelContext& task) { copy_range(task, 0, 32); }));
}

TEST_F(KernelTest, ACopyThatRunsOnePastBothViewsIsAStrayWrite) {
  const Finding stray =
      only("stray-write", on_rows([](const KernelContext& task) { copy_range(task, 0, 33); }));
  EXPECT_EQ(stray.elements->description, R"(1 element of "x", at [4, 0])");
  EXPECT_EQ(stray.accesses.at(0).argument, 1);
}

TEST_F(KernelTest, StrayWritesOfAnyValueAndDistanceAreFound) {
  for (const auto& [distance, value] :
       {std::pair(-1, 0.0F), {32, 100.0F}, {90, 1.0F}, {-5000, 1.0F}, {100'000, 1.0F}}) {
    const Finding stray = only("stray-write", on_rows([=](const KernelContext& task) {
                                 copy_range(task, 0, 32);
                                 output_of(task)[distance] = value;
                               }));
    EXPECT_EQ(stray.elements->first, 32 + distance);
  }
}

TEST_F(KernelTest, AKernelThatIgnoresStridesWritesBetweenItsElements) {
  const KernelId dense = kernel([](const KernelContext& task) {
    std::fill_n(task.inout<float>(0).data(), task.inout<float>(0).size(), 1.0F);
  });
  const Finding stray = only("stray-write", [&](Orchestration& graph) {
    graph.submit(dense, TaskArgs().add_inout(graph.tensor("x").select(1, 3)));
  });
  EXPECT_EQ(stray.elements->description, R"(7 elements of "x", from [0, 4] to [0, 10])");
}

TEST_F(KernelTest, AWriteToAnInputIsFoundEvenIfASecondWouldUndoIt) {
  const Finding written = only("write-to-input", on_rows([](const KernelContext& task) {
                                 copy_range(task, 0, 32);
                                 const_cast<float&>(task.input<float>(0)[5]) *= -1;
                               }));
  EXPECT_EQ(written.elements->description, R"(1 element of "a", at [2, 5])");
  EXPECT_EQ(a[37], 38);
}

TEST_F(KernelTest, AWriteToLargeSharedWeightsIsPutDownToItsTask) {
  const std::vector<float> weights(100'000, 1);
  const KernelId use = kernel([](const KernelContext& task) {
    if (task.scalar<int>(0) == 5) const_cast<float&>(task.input<float>(0)[77'777]) = 2;
  });
  const CheckReport report = check(worker, RunArgs().in("w", weights), [&](Orchestration& graph) {
    for (int task = 0; task < 8; ++task)
      graph.submit(use, TaskArgs().add_input(graph.tensor(0)).add_scalar(task));
  });
  ASSERT_THAT(codes_of(report), ElementsAre("write-to-input"));
  EXPECT_EQ(report.findings[0].accesses.at(0).task, 5);
  EXPECT_EQ(report.findings[0].elements->first, 77'777);
}

TEST_F(KernelTest, AnOutputLeftUnwrittenIsFoundThoughItHeldTheRightValues) {
  x = a;
  const Finding gap =
      only("unwritten-output", on_rows([](const KernelContext& task) { copy_range(task, 0, 30); }));
  EXPECT_EQ(gap.elements->description, R"(2 elements of "x", from [3, 14] to [3, 15])");
}

TEST_F(KernelTest, WritingZeroOrThePoisonItselfCountsAsWriting) {
  for (const std::uint32_t value : {0U, 0x53U}) {
    expect_silent([&](Orchestration& graph) { fill(graph, graph.tensor("n"), value); });
  }
}

TEST_F(KernelTest, TheFirstTaskThatDependsOnUninitialisedMemoryIsNamed) {
  const KernelId accumulate = kernel([](const KernelContext& task) {
    for (std::size_t i = 0; i < 128; ++i) output_of(task)[i] += task.input<float>(0)[i];
  });
  const Finding read = only("uninitialized-read", [&](Orchestration& graph) {
    fill(graph, graph.tensor("y"), 0);
    const Tensor sum = graph.allocate({DType::kF32, {8, 16}, "sum"});
    graph.submit(accumulate, TaskArgs().add_input(graph.tensor("a")).add_output(sum));
    copy(graph, sum, graph.tensor("x"));
  });
  EXPECT_EQ(read.accesses.at(0).task, 1);
  EXPECT_THAT(read.message, HasSubstr(R"("sum")"));
}

TEST_F(KernelTest, AKernelThatThrowsOnlyUnderPoisonDependsOnIt) {
  only("uninitialized-read", on_rows([](const KernelContext& task) {
         if (std::isnan(*output_of(task))) throw std::runtime_error("not a number");
         copy_range(task, 0, 32);
       }));
}

TEST_F(KernelTest, AResultThatDependsOnAStrayReadIsFound) {
  const Finding stray = only("stray-read", on_rows([](const KernelContext& task) {
                               for (std::size_t i = 0; i < 32; ++i)
                                 task.output<float>(1)[i] = task.input<float>(0)[i + 1];
                             }));
  EXPECT_EQ(stray.accesses.at(0).argument, 0);
  EXPECT_EQ(stray.elements->description, R"(1 element of "x", at [3, 15])");
}

using KernelDeathTest = KernelTest;

TEST_F(KernelDeathTest, AsanCatchesAStrayReadThatChangesNothing) {
  const Orchestrate program = on_rows([](const KernelContext& task) {
    copy_range(task, 0, 32);
    [[maybe_unused]] const volatile float ignored = task.input<float>(0)[32];
  });
  if (kCanFence) {
    EXPECT_DEATH(checked(program), R"(error\[stray-read\]: kernel "user[0-9]+" .* argument 0)");
  } else {
    expect_silent(program);
  }
}

TEST_F(KernelTest, BlocksThatWriteTheSameElementsRaceEvenWithEqualValues) {
  const auto with_overlap = [&](std::size_t overlap) {
    return on_rows(
        [=](const KernelContext& task) {
          const std::size_t begin = std::size_t{task.block_index()} * 8;
          copy_range(task, begin, begin + 8 + (task.block_index() == 2 ? overlap : 0));
        },
        4);
  };
  expect_silent(with_overlap(0));
  const Finding race = only("block-race", with_overlap(1));
  EXPECT_THAT(race.message, HasSubstr("block 2 and block 3"));
  EXPECT_EQ(race.elements->description, R"(1 element of "x", at [3, 8])");
}

TEST_F(KernelTest, BlocksOfALargeTaskAreComparedInGroups) {
  std::vector<float> large(1 << 20);
  const KernelId tiles = kernel([](const KernelContext& task) {
    const std::size_t begin = std::size_t{task.block_index()} * 1024;
    std::fill_n(task.output<float>(0).readable().data() + begin, begin == 512 * 1024 ? 1025 : 1024,
                1);
  });
  const CheckReport report =
      check(worker, RunArgs().out("large", large), [&](Orchestration& graph) {
        graph.submit(tiles, TaskArgs().add_output(graph.tensor(0)).blocks(1024));
      });
  ASSERT_THAT(codes_of(report), ElementsAre("block-race"));
  EXPECT_EQ(report.findings[0].elements->first, 513 * 1024);
}

TEST_F(KernelTest, BlocksThatReadEachOthersWritesNeedABarrier) {
  const auto program = [&](bool meets) -> Orchestrate {
    const KernelId rotate = kernel(
        [=](const KernelContext& task) {
          const View<float> values = task.inout<float>(0);
          const std::uint32_t own = task.block_index();
          const float next = values[(own + 1) % 4];
          if (meets) task.barrier();
          values[own] = next + static_cast<float>(own);
        },
        /*waits=*/true);
    return [=](Orchestration& graph) {
      graph.submit(rotate, TaskArgs().add_inout(graph.tensor("x")).blocks(4).sync_start());
    };
  };
  expect_silent(program(true));
  EXPECT_THAT(only("block-race", program(false)).message, HasSubstr("order of its blocks"));
}

TEST_F(KernelTest, TheLanesOfAMixTaskAreToldApart) {
  const KernelId whole = kernel([](const KernelContext& task) { task.inout<float>(0)[0] = 1; });
  const Finding race = only("block-race", [&](Orchestration& graph) {
    graph.submit(MixKernels{.aic = whole, .aiv1 = whole}, TaskArgs().add_inout(graph.tensor("x")));
  });
  EXPECT_THAT(race.message, HasSubstr("block 0 on aic and block 0 on aiv1"));
}

TEST_F(KernelTest, DeferredCopiesAndFloatReductionsAreSilent) {
  const KernelId sum = kernel([](const KernelContext& task) {
    task.reduction<float>(0).add(0, task.block_index() == 0 ? 1e9F : 31.0F);
  });
  expect_silent([&](Orchestration& graph) {
    graph.submit(builtins.copy_async,
                 TaskArgs().add_input(graph.tensor("a")).add_output(graph.tensor("x")).blocks(5));
    graph.submit(sum, TaskArgs().add_reduction(graph.tensor("y")).blocks(30));
  });
  only("unwritten-output",
       on_rows([](const KernelContext& task) { task.copy_async(1, 0, 0, 31); }));
}

TEST_F(KernelTest, AKernelThatDiffersEachTimeGetsOnlyANote) {
  float calls = 0;
  const CheckReport report = checked(
      on_rows([&](const KernelContext& task) { std::fill_n(output_of(task), 32, ++calls); }));
  EXPECT_THAT(codes_of(report), ElementsAre("not-checked"));
  EXPECT_EQ(report, kNoFindings);
}

TEST_F(KernelTest, FailuresKeepTheRuntimesCodesAndBlocks) {
  const Finding thrown = only("kernel-failed", on_rows(
                                                   [](const KernelContext& task) {
                                                     if (task.block_index() == 2)
                                                       throw std::runtime_error("no");
                                                   },
                                                   4));
  EXPECT_THAT(thrown.message, HasSubstr("block 2: no"));
  EXPECT_EQ(thrown.accesses.at(0).task, 0);

  const KernelId lonely = kernel(
      [](const KernelContext& task) {
        if (task.block_index() != 0) task.barrier();
      },
      /*waits=*/true);
  only("deadlock",
       [&](Orchestration& graph) { graph.submit(lonely, TaskArgs().blocks(3).sync_start()); });
  only("deadlock", [&](Orchestration& graph) {
    graph.submit(builtins.await, TaskArgs().add_input(graph.tensor("n").at({0})).add_scalar(1));
  });
}

}  // namespace
}  // namespace lockstep::conformance
