// sync_start, barriers, deferred completion and stall reports.
#include <atomic>
#include <numeric>

#include "arch/a2a3/a2a3.h"
#include "arch/a5/a5.h"
#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using enum ErrorCode;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class Cooperation : public TargetTest {
 protected:
  KernelId waiting_kernel(std::string name, KernelFunction function) {
    return worker_.kernels()
        .add({std::move(name), CoreType::kAny, std::move(function), std::nullopt, true})
        .value();
  }
  void expect_usable() {
    EXPECT_THAT(run(RunArgs(),
                    [&](Orchestration& graph) {
                      graph.submit({kernels_.noop, kernels_.noop, kernels_.noop},
                                   TaskArgs().blocks(clusters_).sync_start());
                    }),
                Completes(1));
  }

  std::uint32_t clusters_ = GetParam().arch->clusters;
};
LOCKSTEP_SUITE_ON_ALL_TARGETS(Cooperation);

TEST_P(Cooperation, CompetingWholeDeviceGroupsMeetAtTheirBarriersUnderEverySplit) {
  std::array<std::atomic<std::uint32_t>, 6> arrived{};
  const KernelId meet = waiting_kernel("meet", [&](const KernelContext& task) {
    std::atomic<std::uint32_t>& count = arrived[task.scalar<std::size_t>(0)];
    const std::uint32_t parties = task.block_count() * std::popcount(task.call().lane_mask);
    for (std::uint32_t round = 1; round <= 2; ++round) {
      ++count;
      task.barrier();
      if (count != round * parties) throw std::logic_error("a block passed the barrier early");
      task.barrier();
    }
  });
  for (options_.aicpu_threads = 2; options_.aicpu_threads <= GetParam().arch->aicpu_threads;
       ++options_.aicpu_threads) {
    for (auto& count : arrived) count = 0;
    const auto report = run(RunArgs(), [&](Orchestration& graph) {
      const std::array<MixKernels, 3> shapes{{{meet, meet, meet}, {.aiv1 = meet}, {.aic = meet}}};
      for (std::size_t group = 0; group < arrived.size(); ++group) {
        graph.submit(kernels_.noop, TaskArgs().blocks(100));
        graph.submit(shapes[group % 3], TaskArgs()
                                            .add_scalar(group)
                                            .blocks(group % 3 == 1 ? 2 * clusters_ : clusters_)
                                            .sync_start());
      }
    });
    EXPECT_THAT(report, Completes(12));
  }
}

TEST_P(Cooperation, AGroupIsNotStarvedByOrdinaryWork) {
  std::atomic<std::uint32_t> ordinary = 0;
  std::atomic<std::uint32_t> before_group = 0;
  const KernelId count = kernel("count", [&](const KernelContext&) { ++ordinary; });
  const KernelId look =
      kernel("look", [&](const KernelContext&) { before_group = ordinary.load(); });
  const auto report = run(RunArgs(), [&](Orchestration& graph) {
    const TaskId first = graph.submit(kernels_.noop, TaskArgs()).id();
    graph.submit(count, TaskArgs().blocks(100'000));
    graph.submit(look, TaskArgs().blocks(2 * clusters_).sync_start().after(first));
  });
  EXPECT_THAT(report, Completes(3));
  EXPECT_LT(before_group, 100'000U);
}

TEST_P(Cooperation, OneBlockTooWideIsRefusedAtSubmission) {
  const auto launch = [&](const MixKernels& lanes, std::uint32_t blocks) {
    return run(RunArgs(), [&](Orchestration& graph) {
      graph.submit(lanes, TaskArgs().blocks(blocks).sync_start());
    });
  };
  const KernelId noop = kernels_.noop;
  for (const auto& [lanes, most] : {std::pair(MixKernels{.aic = noop}, clusters_),
                                    std::pair(MixKernels{.aiv0 = noop, .aiv1 = noop}, clusters_),
                                    std::pair(MixKernels{.aiv0 = noop}, 2 * clusters_)}) {
    EXPECT_THAT(launch(lanes, most), Completes(1));
    EXPECT_THAT(launch(lanes, most + 1), Fails(kSyncStartTooWide, "must start together"));
  }
}

TEST_P(Cooperation, TheLanesOfABlockMeetWithoutSyncStart) {
  const KernelId pass = waiting_kernel("pass", [](const KernelContext& task) {
    const auto cells = task.inout<std::int32_t>(0);
    if (task.lane() == Lane::kAiv1) cells(task.block_index(), 0) = 7;
    task.cluster_barrier();
    if (task.lane() == Lane::kAic) cells(task.block_index(), 1) = cells(task.block_index(), 0);
  });
  std::vector<std::int32_t> cells(600);
  const auto report = run(RunArgs().inout("cells", cells, {300, 2}), [&](Orchestration& graph) {
    graph.submit(kernels_.noop, TaskArgs().blocks(300));
    graph.submit({.aic = pass, .aiv1 = pass}, TaskArgs().add_inout(graph.tensor(0)).blocks(300));
  });
  EXPECT_THAT(report, Completes(2));
  EXPECT_THAT(cells, Each(7));
}

TEST_P(Cooperation, ABarrierNeedsItsDeclarations) {
  const auto wait = [](const KernelContext& task) { task.barrier(); };
  const KernelId plain = kernel("plain", wait);
  const KernelId declared = waiting_kernel("declared", wait);
  EXPECT_THAT(
      run(RunArgs(),
          [&](Orchestration& graph) { graph.submit(plain, TaskArgs().blocks(2).sync_start()); }),
      Fails(kInvalidProgram, "waits_for_peers"));
  EXPECT_THAT(
      run(RunArgs(), [&](Orchestration& graph) { graph.submit(declared, TaskArgs().blocks(2)); }),
      Fails(kInvalidProgram, "add sync_start"));
}

TEST_P(Cooperation, KernelsLeftAtABarrierAreReportedAndUnwound) {
  const auto alive = std::make_shared<int>();
  const KernelId desert = waiting_kernel("desert", [&](const KernelContext& task) {
    const std::shared_ptr<int> held = alive;  // NOLINT(performance-unnecessary-copy-initialization)
    if (task.block_index() != 0)
      task.barrier();
    else if (task.scalar<bool>(0))
      throw std::runtime_error("block 0 gave up");
  });
  const auto launch = [&](bool throws) {
    return run(RunArgs(), [&](Orchestration& graph) {
      const TaskId group =
          graph.submit(desert, TaskArgs().name("group").add_scalar(throws).blocks(3).sync_start())
              .id();
      graph.submit(kernels_.noop, TaskArgs().name("next").after(group));
    });
  };
  const Result<RunReport> stalled = launch(false);
  EXPECT_THAT(stalled, Fails(kDeadlock, "2 tasks unfinished"));
  EXPECT_THAT(
      stalled.error().message,
      testing::ContainsRegex(R"(task 0 "group" .* waits on cores [0-9]+, [0-9]+ at a barrier.*)"
                             R"(task 1 "next" .* waits for task 0 "group")"));
  EXPECT_THAT(launch(true), Fails(kKernelFailed, "block 0: block 0 gave up"));
  EXPECT_EQ(alive.use_count(), 1);
  expect_usable();
}

TEST_P(Cooperation, ConsumersWaitForTheCopyEngineThroughAFullMailbox) {
  const KernelId scatter = kernel("scatter", [](const KernelContext& task) {
    for (std::uint64_t piece = 0; piece < kMaxConditionsPerBlock; ++piece) {
      const std::uint64_t at = task.block_index() * kMaxConditionsPerBlock + piece;
      task.copy_async(1, 0, at, at + 1);
    }
  });
  std::vector<std::int32_t> from(6400);
  std::iota(from.begin(), from.end(), 0);
  std::vector<std::int32_t> to(6400);
  const auto report =
      run(RunArgs().in("from", from, {80, 80}).out("to", to, {80, 80}), [&](Orchestration& graph) {
        const Submitted copied =
            graph.submit(scatter, TaskArgs()
                                      .add_input(graph.tensor(0).transpose())
                                      .add_output(NewTensor{DType::kI32, {80, 80}})
                                      .blocks(100));
        graph.submit(kernels_.copy,
                     TaskArgs().add_input(copied.output().transpose()).add_output(graph.tensor(1)));
      });
  EXPECT_THAT(report, Completes(2));
  EXPECT_EQ(to, from);
}

TEST_P(Cooperation, OneConditionTooManyFailsTheRun) {
  const KernelId greedy = kernel("greedy", [](const KernelContext& task) {
    for (std::uint32_t count = 0; count <= kMaxConditionsPerBlock; ++count)
      task.complete_when_at_least(0, 0, 0);
  });
  const std::vector<std::uint32_t> counter{0};
  EXPECT_THAT(run(RunArgs().in("counter", counter),
                  [&](Orchestration& graph) {
                    graph.submit(greedy, TaskArgs().add_input(graph.tensor(0)).blocks(50));
                  }),
              Fails(kInvalidProgram, "over 64 completion conditions"));
  expect_usable();
}

TEST_P(Cooperation, ATaskWaitsForACounterWithoutHoldingACore) {
  std::vector<std::uint32_t> state{0, 0};
  const auto wait_for = [&](std::uint32_t expected) {
    state = {0, 0};
    return run(RunArgs().inout("state", state), [&](Orchestration& graph) {
      const Tensor counter = graph.tensor(0).at({0});
      const Tensor one = graph.allocate({DType::kU32, {1}, "", 1});
      const Scope manual = graph.manual_scope();
      // More blocks wait than there are cores, and what they wait for is submitted after them.
      const TaskId waited =
          graph
              .submit(kernels_.await,
                      TaskArgs().add_input(counter).add_scalar(expected).blocks(200))
              .id();
      graph.submit(kernels_.copy,
                   TaskArgs().add_input(counter).add_output(graph.tensor(0).at({1})).after(waited));
      for (int task = 0; task < 3; ++task)
        graph.submit(kernels_.reduce_add, TaskArgs().add_reduction(counter).add_input(one));
    });
  };
  const Result<RunReport> stalled = wait_for(4);
  EXPECT_THAT(stalled, Fails(kDeadlock, "waits for a counter to reach 4, and it stays at 3"));
  // The code is given once, by whoever prints the error.
  EXPECT_THAT(stalled.error().message, testing::EndsWith("\nNothing was copied back."));
  EXPECT_THAT(stalled.error().message, testing::Not(HasSubstr("deadlock")));
  EXPECT_THAT(state, ElementsAre(0, 0));
  EXPECT_THAT(wait_for(3), Completes(5));
  EXPECT_THAT(state, ElementsAre(3, 3));
}

TEST(CompletionEntries, HaveEachChipsOwnBytes) {
  const Completion completion{0x1122'3344'5566'7788, 9, CompletionType::kCopyEvent};
  const auto words_on = [&](const Arch& arch) {
    std::vector<std::uint32_t> words(arch.completions.entry_bytes / 4, ~0U);
    std::byte* bytes = std::as_writable_bytes(std::span(words)).data();
    arch.completions.encode(completion, bytes);
    EXPECT_EQ(arch.completions.decode(bytes), completion);
    return words;
  };
  EXPECT_THAT(words_on(kA2a3), ElementsAre(0x5566'7788, 0x1122'3344, 9, 0, 1, 0));
  EXPECT_THAT(words_on(kA5), ElementsAre(0x5566'7788, 0x1122'3344, 0, 0, 9, 0, 1, 0));
}

}  // namespace
}  // namespace lockstep
