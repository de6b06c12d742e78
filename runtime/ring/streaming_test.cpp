#include <memory>
#include <numeric>
#include <stdexcept>

#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using enum ErrorCode;
using testing::Each;
using testing::ElementsAre;

constexpr NewTensor kLine{DType::kF32, {16}, "line"};

class Streaming : public TargetTest {
 protected:
  Streaming() {
    options_.runtime = Runtime::kStreaming;
    options_.rings = each_ring({4, 4096, 4});
  }

  Result<RunReport> run_on_sum(const Orchestrate& orchestrate) {
    return run(RunArgs().inout("sum", sum_), orchestrate);
  }
  // sum += value, through a temporary, in two tasks.
  void add_through_temporary(Submitter& graph, const Tensor& sum, double value,
                             std::uint32_t elements = 16) const {
    const Tensor line = graph.allocate({DType::kF32, {elements}});
    graph.submit(kernels_.fill, TaskArgs().add_output(line).add_scalar(value));
    graph.submit(kernels_.accumulate, TaskArgs().add_inout(sum).add_input(line.slice(0, 0, 16)));
  }
  // Completes once element 0 of its tensor has been raised by `raise_`.
  Submitted wait_for_counter(Orchestration& graph) const {
    return graph.submit(wait_,
                        TaskArgs().add_input(graph.tensor("counter")).no_dep().name("waiter"));
  }
  void raise_counter(Orchestration& graph) const {
    graph.submit(raise_, TaskArgs().add_reduction(graph.tensor("counter")).no_dep());
  }
  Result<RunReport> run_on_counter(const Orchestrate& orchestrate) {
    std::array<std::int32_t, 1> counter{};
    return run(RunArgs().inout("counter", counter).inout("sum", sum_), orchestrate);
  }

  std::vector<float> sum_ = std::vector<float>(16);
  KernelId wait_ =
      kernel("wait", [](const KernelContext& task) { task.complete_when_at_least(0, 0, 1); });
  KernelId raise_ =
      kernel("raise", [](const KernelContext& task) { task.reduction<std::int32_t>(0).add(0, 1); });
};
LOCKSTEP_SUITE_ON_ALL_TARGETS(Streaming);

TEST_P(Streaming, PassesManyScopesThroughTinyRings) {
  const Result<RunReport> report = run_on_sum([&](Orchestration& graph) {
    for (int round = 1; round <= 500; ++round) {
      const Scope scope = graph.scope();
      add_through_temporary(graph, graph.tensor(0), round);
    }
  });
  ASSERT_THAT(report, Completes(1000));
  EXPECT_THAT(sum_, Each(125250));
  EXPECT_EQ(report->rings.needed, (RingSizes{{{}, {2, 64}}}));
  EXPECT_THAT(report->rings.peak[1].slots, testing::AllOf(testing::Ge(2), testing::Le(4)));
  EXPECT_EQ(worker_.last_build(), nullptr);
}

TEST_P(Streaming, RunsWhatFitsWhereverTheCursorsStand) {
  options_.rings = each_ring({5, 960, 1});
  for (std::uint32_t lead = 16; lead <= 240; lead += 16) {
    std::ranges::fill(sum_, 0.0F);
    ASSERT_THAT(run_on_sum([&](Orchestration& graph) {
                  for (const auto& sizes : {std::vector{lead}, {144U, 96U}, {240U}, {32U, 208U}}) {
                    const Scope scope = graph.scope();
                    for (const std::uint32_t size : sizes)
                      add_through_temporary(graph, graph.tensor(0), size, size);
                  }
                }),
                Completes(12));
    EXPECT_THAT(sum_, Each(lead + 720));
  }
}

TEST_P(Streaming, NamesTheScopeAndTheSizesThatWouldHaveBeenEnough) {
  const auto orchestrate = [&](Orchestration& graph) {
    graph.submit_dummy({});
    for (const int rounds : {3, 7, 2}) {
      const Scope scope = graph.scope();
      for (int round = 0; round < rounds; ++round)
        add_through_temporary(graph, graph.tensor(0), 1, 250);
    }
  };
  const Result<RunReport> report = run_on_sum(orchestrate);
  EXPECT_THAT(report, Fails(kDeadlock, "task 5 (kernel \"fill\", streaming_test.cpp:"));
  EXPECT_THAT(report, Fails(kDeadlock,
                            "needs 1 task slot, and ring 1 has 4 in all. The scope at depth 1 that "
                            "starts with task 1 (streaming_test.cpp:"));
  EXPECT_THAT(
      report,
      Fails(
          kDeadlock,
          "a window of 14 for ring 1 and a heap of 7168 bytes for ring 1 would have been enough"));
  EXPECT_THAT(sum_, Each(0));
  EXPECT_EQ(worker_.last_ring_use().needed[1], (RingSize{14, 7168}));

  options_.rings[1] = {14, 7167, 1};
  EXPECT_THAT(run_on_sum(orchestrate), Fails(kDeadlock, "needs 1024 bytes of heap"));
  options_.rings[1] = {14, 7168, 1};
  EXPECT_THAT(run_on_sum(orchestrate), Completes(25));
  EXPECT_THAT(sum_, Each(12));
}

TEST_P(Streaming, AnOpenScopePinsTheDeeperOnesThatShareItsRing) {
  const auto orchestrate = [&](bool starts_with_task) {
    return [starts_with_task](Orchestration& graph) {
      const Scope first = graph.scope();
      const Scope second = graph.scope();
      const Scope third = graph.scope();
      if (starts_with_task) graph.submit_dummy({});
      for (int round = 0; round < 9; ++round) {
        const Scope fourth = graph.scope();
        graph.submit_dummy({});
      }
    };
  };
  EXPECT_THAT(run({}, orchestrate(false)), Completes(9));
  EXPECT_THAT(run({}, orchestrate(true)), Fails(kDeadlock, "a window of 10 for ring 3 would"));
}

TEST_P(Streaming, SaysAtLeastWhenTheRestDependsOnResults) {
  EXPECT_THAT(run_on_sum([&](Orchestration& graph) {
                for (int round = 0; round < 3; ++round)
                  add_through_temporary(graph, graph.tensor(0), 1);
                EXPECT_FALSE(graph.failed());
                EXPECT_EQ(graph.get<float>(graph.tensor(0), {0}), 0);
                EXPECT_TRUE(graph.failed());
              }),
              Fails(kDeadlock, "it takes at least a window of 6 for ring 0"));
}

TEST_P(Streaming, EndsALoopThatWaitsForAValueAfterAFailure) {
  const auto count_to_nine = [&](Orchestration& graph) {
    const Tensor sum = graph.tensor(0);
    const Tensor first = sum.at({0});
    while (graph.get(first).to<float>() < 9) {
      if (!graph.failed()) add_through_temporary(graph, sum, 1);
    }
  };
  EXPECT_THAT(run_on_sum(count_to_nine), Fails(kDeadlock, "at least a window of 6 for ring 0"));
  options_.runtime = Runtime::kHostBuilt;
  EXPECT_THAT(run_on_sum(count_to_nine), Fails(kHostElementAccess, "use the streaming runtime"));
  options_.runtime = Runtime::kStreaming;
  options_.rings[0].slots = 18;
  EXPECT_THAT(run_on_sum(count_to_nine), Completes(18));
  EXPECT_THAT(sum_, Each(9));
}

// ASan judges this one.
TEST_P(Streaming, AScopeMayOutliveItsRun) {
  struct Kept {
    explicit Kept(Orchestration& graph) : scope(graph.scope()) {}
    Scope scope;
  };
  std::unique_ptr<Kept> kept;
  auto options = std::make_unique<RunOptions>(options_);
  const auto orchestrate = [&](Orchestration& graph) {
    kept = std::make_unique<Kept>(graph);
    add_through_temporary(graph, graph.tensor(0), 1);
  };
  EXPECT_THAT(worker_.run(RunArgs().inout("sum", sum_), orchestrate, *options), Completes(2));
  options.reset();
  kept.reset();
}

TEST_P(Streaming, AWideFanInGetsInWhileItsLastProducerStillWaits) {
  options_.rings = each_ring({256, 4096, 1024});
  options_.rings[1].dependencies = 1;
  const KernelId wait_longer = kernel(
      "wait longer", [](const KernelContext& task) { task.complete_when_at_least(0, 0, 2); });
  const auto orchestrate = [&](Orchestration& graph) {
    const Tensor sum = graph.tensor("sum");
    const TaskId waiter = wait_for_counter(graph).id();
    for (int round = 0; round < 200; ++round)
      graph.submit_dummy(TaskArgs().add_input(sum).after(waiter));
    graph.submit(wait_longer,
                 TaskArgs().add_input(graph.tensor("counter")).no_dep().add_input(sum));
    raise_counter(graph);
    {
      const Scope scope = graph.scope();
      graph.submit(kernels_.fill, TaskArgs().add_output(sum).add_scalar(2));
    }
    raise_counter(graph);
  };
  EXPECT_THAT(run_on_counter(orchestrate), Completes(205));
  EXPECT_THAT(sum_, Each(2));
}

TEST_P(Streaming, LargeCallsWaitForEarlierOnesUnlessNothingElseCanRun) {
  options_.rings = each_ring(kDefaultRing);
  constexpr std::uint32_t kCalls = 40;
  const auto call_often = [](Orchestration& graph) {
    const auto body = [](GraphBody& nodes) {
      for (int node = 0; node < 20'000; ++node) nodes.submit_dummy({});
    };
    for (std::uint32_t call = 0; call < kCalls; ++call) {
      const Scope scope = graph.scope();
      graph.submit_graph(body, TaskArgs());
    }
  };
  ASSERT_THAT(run_on_counter(call_often), Completes(kCalls));
  EXPECT_LT(worker_.last_ring_use().peak[1].slots, kCalls);

  const auto behind_a_waiter = [&](Orchestration& graph) {
    {
      const Scope scope = graph.scope();
      wait_for_counter(graph);
    }
    call_often(graph);
    raise_counter(graph);
  };
  ASSERT_THAT(run_on_counter(behind_a_waiter), Completes(kCalls + 2));
  EXPECT_EQ(worker_.last_ring_use().peak[1].slots, kCalls + 1);
}

TEST_P(Streaming, AHeapLargerThanTheDeviceWaitsInsteadOfGrowing) {
  options_.rings = each_ring({64, 1 << 30, 64});
  Worker small(*GetParam().arch, {.memory_bytes = 1 << 20});
  const auto run_with = [&](std::uint32_t bytes) {
    const auto orchestrate = [&](Orchestration& graph) {
      for (int round = 0; round < 100; ++round) {
        const Scope scope = graph.scope();
        graph.submit_dummy(TaskArgs().add_output(graph.allocate({DType::kU8, {bytes}})));
      }
    };
    return small.run({}, orchestrate, options_);
  };
  EXPECT_THAT(run_with(200'000), Completes(100));
  EXPECT_THAT(run_with(2'000'000), Fails(kOutOfMemory, "bytes free"));
}

TEST_P(Streaming, RefusesAsAHostBuildDoesWhateverTheRings) {
  const auto orchestrate = [&](Orchestration& graph) {
    Tensor stale;
    for (int round = 0; round < 40; ++round) {
      const Scope scope = graph.scope();
      if (round == 3) stale = graph.allocate(kLine);
      add_through_temporary(graph, graph.tensor(0), 1);
    }
    for (int round = 0; round < 9; ++round) graph.submit_dummy({});
    graph.submit(kernels_.fill, TaskArgs().add_output(stale.slice(0, 2, 5)).add_scalar(1));
  };
  const Result<RunReport> streamed = run_on_sum(orchestrate);
  EXPECT_THAT(streamed, Fails(kInvalidProgram,
                              "3 elements of \"line\", the first at [2], after its scope closed"));
  options_.runtime = Runtime::kHostBuilt;
  EXPECT_EQ(outcome_of(streamed), outcome_of(run_on_sum(orchestrate)));
}

TEST_P(Streaming, RefusesATemporaryThatEndedLongAgo) {
  EXPECT_THAT(run({},
                  [&](Orchestration& graph) {
                    std::optional<Submitted> first;
                    for (int round = 0; round < 5000; ++round) {
                      const Scope scope = graph.scope();
                      const Submitted made = graph.submit_allocation(TaskArgs().add_output(kLine));
                      if (!first) first = made;
                    }
                    graph.submit_dummy(TaskArgs().after(first->id()));
                    EXPECT_FALSE(graph.failed());
                    graph.submit_dummy(TaskArgs().add_inout(first->output()));
                  }),
              Fails(kInvalidProgram, "uses temporary 0, after its scope closed"));
}

TEST_P(Streaming, AFanInLargerThanTheRecordsWaitsForProducers) {
  options_.rings = each_ring({64, 4096, 2});
  const Result<RunReport> report = run_on_sum([&](Orchestration& graph) {
    const Tensor line = graph.allocate(kLine);
    for (int at = 0; at < 16; ++at)
      graph.submit(kernels_.fill, TaskArgs().add_output(line.at({at})).add_scalar(at));
    graph.submit(kernels_.accumulate, TaskArgs().add_inout(graph.tensor(0)).add_input(line));
  });
  ASSERT_THAT(report, Completes(17));
  EXPECT_EQ(std::accumulate(sum_.begin(), sum_.end(), 0.0F), 120);
  EXPECT_LE(report->rings.peak[0].dependencies, 2U);
}

TEST_P(Streaming, GetWaitsForWritersAndSetForReaders) {
  std::vector<float> seen;
  EXPECT_THAT(run_on_sum([&](Orchestration& graph) {
                const Tensor step = graph.allocate({DType::kF32, {16}, "step", 1});
                for (int round = 0; round < 5; ++round) {
                  const Scope scope = graph.scope();
                  graph.submit(kernels_.accumulate,
                               TaskArgs().add_inout(graph.tensor(0)).add_input(step));
                  graph.set(step, {3}, 2 << round);
                  seen.push_back(graph.get<float>(graph.tensor(0), {3}));
                }
              }),
              Completes(5));
  EXPECT_THAT(seen, ElementsAre(1, 3, 7, 15, 31));
  EXPECT_EQ(sum_[0], 5);
}

TEST_P(Streaming, ATaskThatWaitsLongPinsOnlyItsOwnRing) {
  EXPECT_THAT(
      run_on_counter([&](Orchestration& graph) {
        const Submitted waiter = wait_for_counter(graph);
        graph.submit(
            kernels_.fill,
            TaskArgs().add_output(graph.tensor("sum").at({0})).add_scalar(7).after(waiter.id()));
        const Tensor other = graph.allocate({DType::kF32, {16}, "other", 0});
        for (int round = 1; round <= 50; ++round) {
          const Scope scope = graph.scope();
          add_through_temporary(graph, other, 1);
          EXPECT_EQ(graph.get<float>(other, {1}), round);
        }
        // Inference has forgotten much by now, but not the fill.
        graph.submit(kernels_.accumulate,
                     TaskArgs().add_inout(graph.tensor("sum")).add_input(other));
        raise_counter(graph);
      }),
      Completes(104));
  EXPECT_EQ(sum_[0], 57);
}

TEST_P(Streaming, NamesTheTaskThatPinsARing) {
  const auto orchestrate = [&](Orchestration& graph) {
    for (int round = 0; round < 7; ++round) {
      const Scope scope = graph.scope();
      if (round == 0)
        wait_for_counter(graph);
      else
        graph.submit_dummy({});
    }
    raise_counter(graph);
  };
  const Result<RunReport> report = run_on_counter(orchestrate);
  EXPECT_THAT(report, Fails(kDeadlock, "a window of 7 for ring 1 would have been enough"));
  EXPECT_THAT(report, Fails(kDeadlock, "task 0 \"waiter\" (kernel \"wait\", streaming_test.cpp:"));
  options_.rings[1].slots = 7;
  EXPECT_THAT(run_on_counter(orchestrate), Completes(8));
}

TEST_P(Streaming, AnElementThatNeverComesIsADeadlock) {
  EXPECT_THAT(run_on_counter([&](Orchestration& graph) {
                graph.submit(kernels_.fill, TaskArgs()
                                                .add_output(graph.tensor("sum"))
                                                .add_scalar(1)
                                                .after(wait_for_counter(graph).id()));
                EXPECT_EQ(graph.get<float>(graph.tensor("sum"), {2}), 0);
                raise_counter(graph);
              }),
              Fails(kDeadlock,
                    "the orchestration waits for element [2] of \"sum\", and the device went quiet "
                    "with 2 tasks"));
}

void add_twice(GraphBody& graph, KernelId fill, KernelId accumulate, bool nests) {
  const Tensor line = graph.allocate(kLine);
  graph.submit(fill, TaskArgs().add_output(line).add_scalar(graph.scalar(0)));
  for (int round = 0; round < 3; ++round)
    graph.submit(accumulate, TaskArgs().add_inout(graph.tensor(0)).add_input(line));
  if (nests) {
    graph.submit_graph(add_twice,
                       TaskArgs().add_tensors(graph.tensor(0)).add_scalar(graph.scalar(0)), fill,
                       accumulate, false);
  }
}

TEST_P(Streaming, ACallTakesOneSlotAndLendsItsHeapOn) {
  options_.rings = each_ring({1, 128, 1});
  for (const bool trace : {false, true}) {
    options_.trace = trace;
    std::ranges::fill(sum_, 0.0F);
    const Result<RunReport> report = run_on_sum([&](Orchestration& graph) {
      for (int round = 1; round <= 20; ++round) {
        const Scope scope = graph.scope();
        graph.submit_graph(add_twice, TaskArgs().add_tensors(graph.tensor(0)).add_scalar(round),
                           kernels_.fill, kernels_.accumulate, true);
      }
    });
    ASSERT_THAT(report, Completes(20));
    EXPECT_THAT(sum_, Each(6 * 210));
    EXPECT_EQ(report->rings.needed, (RingSizes{{{}, {1}, {0, 128}}}));
    EXPECT_EQ(report->scopes.size(), trace ? 40U : 0U);
    if (trace) {
      EXPECT_EQ(std::ranges::max(report->trace, {}, &BlockEvent::task).task, 20 + (20 * 9) - 1);
    }
  }
}

TEST_P(Streaming, ATaskThatWaitsLongPinsNoLaterCallsHeap) {
  options_.rings = each_ring({16, 128, 16});
  EXPECT_THAT(run_on_counter([&](Orchestration& graph) {
                wait_for_counter(graph);
                for (int round = 0; round < 8; ++round) {
                  graph.submit_graph(add_twice,
                                     TaskArgs().add_tensors(graph.tensor("sum")).add_scalar(1),
                                     kernels_.fill, kernels_.accumulate, false);
                }
                raise_counter(graph);
              }),
              Completes(10));
  EXPECT_THAT(sum_, Each(24));
}

TEST_P(Streaming, AFailureOrExceptionLeavesTheWorkerUsable) {
  const KernelId throws =
      kernel("throws", [](const KernelContext&) { throw std::runtime_error("no"); });
  const auto rounds = [&](Orchestration& graph) {
    for (int round = 0; round < 30; ++round) {
      const Scope scope = graph.scope();
      add_through_temporary(graph, graph.tensor(0), 1);
    }
  };
  EXPECT_THAT(run_on_sum([&](Orchestration& graph) {
                rounds(graph);
                {
                  const Scope scope = graph.scope();
                  graph.submit(throws, TaskArgs().name("culprit"));
                }
                rounds(graph);
              }),
              Fails(kKernelFailed, "task 60 \"culprit\" (kernel \"throws\""));
  const auto gives_up = [&](Orchestration& graph) {
    rounds(graph);
    throw std::logic_error("mine");
  };
  EXPECT_THROW(std::ignore = run_on_sum(gives_up), std::logic_error);
  EXPECT_THAT(sum_, Each(0));
  EXPECT_THAT(run_on_sum(rounds), Completes(60));
  EXPECT_THAT(sum_, Each(30));
}

// Only two pages of the temporary are ever touched.
TEST(StreamedElements, MayLieBeyondFourGibibytes) {
  constexpr std::uint32_t kFar = 1U << 29;
  Worker worker;
  RunOptions options{.threads = 1, .runtime = Runtime::kStreaming};
  options.rings[0].heap_bytes = std::uint64_t{kFar} * 8 + 64;
  std::int64_t seen = 0;
  const auto set_both_ends = [&](Orchestration& graph) {
    const Tensor large = graph.allocate({DType::kI64, {kFar + 1}});
    graph.set(large, {kFar}, 1);
    graph.set(large, {0}, 2);
    seen = graph.get<std::int64_t>(large, {kFar});
  };
  EXPECT_THAT(worker.run({}, set_both_ends, options), Completes(0));
  EXPECT_EQ(seen, 1);
}

TEST_P(Streaming, EarlyDispatchChangesNoResult) {
  options_.rings = each_ring(kDefaultRing);
  std::uint32_t early = 0;
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    if (options_.seed) options_.seed = seed;
    std::ranges::fill(sum_, 0.0F);
    const Result<RunReport> report = run_on_sum([&](Orchestration& graph) {
      for (int round = 0; round < 200; ++round) {
        graph.submit(kernels_.add_scalar, TaskArgs()
                                              .add_input(graph.tensor(0))
                                              .add_output(graph.tensor(0))
                                              .add_scalar(1)
                                              .allow_early_dispatch());
      }
    });
    ASSERT_THAT(report, Completes(200));
    EXPECT_THAT(sum_, Each(200));
    early += report->early_dispatches;
  }
  EXPECT_GT(early, 0U);
}

TEST_P(Streaming, CoresHeldEarlyAreGivenBackToWhatTheProducerNeeds) {
  EXPECT_THAT(run_on_counter([&](Orchestration& graph) {
                const Tensor counter = graph.tensor("counter");
                const Submitted waiter = graph.submit(
                    wait_, TaskArgs().add_input(counter).no_dep().allow_early_dispatch());
                graph.submit(kernels_.noop, TaskArgs().after(waiter.id()));
                // Lets the device settle, with the consumer on a core.
                const Scope scope = graph.scope();
                add_through_temporary(graph, graph.tensor("sum"), 1);
                EXPECT_EQ(graph.get<float>(graph.tensor("sum"), {0}), 1);
                graph.submit(raise_, TaskArgs()
                                         .add_reduction(counter)
                                         .no_dep()
                                         .blocks(graph.vector_core_count())
                                         .sync_start());
              }),
              Completes(5));
}

TEST_P(Streaming, RefusesWhatOnlyAHostBuildCanDo) {
  const BuildLease build = worker_.build({}, [](Orchestration&) {}).value();
  EXPECT_THAT(worker_.run({}, build, options_), Fails(kInvalidArgument, "needs the orchestration"));
  EXPECT_THAT(run({}, [](Orchestration&) {}), Completes(0));
  EXPECT_THAT(worker_.replay(), Fails(kInvalidState, "or it was streamed"));
  options_.rings[2].heap_bytes = 0;
  EXPECT_THAT(run({}, [](Orchestration&) {}), Fails(kInvalidArgument, "ring 2 takes 1 to"));
}

TEST_P(Streaming, GivesTheSameUnderEveryThreadCountAndStrategy) {
  const KernelId slow = kernel("slow", [](const KernelContext& task) {
    for (int round = 0; round < 64; ++round) task.reduction<float>(0).add(round % 16, 0.25F);
  });
  options_.rings = each_ring({16, 1000, 8});
  for (const auto& [threads, strategy] :
       {std::pair(1U, Strategy::kRandom), {2U, Strategy::kPct}, {8U, Strategy::kScripted}}) {
    options_.threads = threads;
    if (options_.seed) options_.schedule.strategy = strategy;
    std::ranges::fill(sum_, 0.0F);
    EXPECT_THAT(run_on_sum([&](Orchestration& graph) {
                  for (int round = 1; round <= 300; ++round) {
                    const Scope scope = graph.scope();
                    add_through_temporary(graph, graph.tensor(0), 1, 16 + round % 90);
                    graph.submit(
                        slow,
                        TaskArgs().add_reduction(graph.tensor(0)).blocks(4).allow_early_dispatch());
                    if (round % 7 == 0) {
                      EXPECT_EQ(graph.get<float>(graph.tensor(0), {5}), 5 * round);
                    }
                  }
                }),
                Completes(900));
    EXPECT_THAT(sum_, Each(1500));
  }
}

}  // namespace
}  // namespace lockstep
