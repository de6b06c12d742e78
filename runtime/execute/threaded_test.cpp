#include "runtime/execute/threaded.h"

#include <barrier>
#include <mutex>
#include <numeric>
#include <set>
#include <thread>

#include "runtime/testing/support.h"

namespace lockstep {
namespace {

class Threads : public testing::TestWithParam<std::uint32_t> {
 protected:
  KernelId kernel(KernelFunction function) {
    return worker_.register_kernel("kernel", CoreType::kAiv, std::move(function)).value();
  }

  Worker worker_;
  RunOptions options_{.threads = GetParam(), .poison = 1};
};
INSTANTIATE_TEST_SUITE_P(Count, Threads, testing::Values(1U, 2U, 8U),
                         testing::PrintToStringParamName());

// No kernel returns until as many are running as there are threads.
TEST_P(Threads, RunIndependentKernelsAtOnce) {
  std::barrier meeting(GetParam());
  std::mutex mutex;
  std::set<std::thread::id> threads;
  const KernelId meet = kernel([&](const KernelContext&) {
    meeting.arrive_and_wait();
    const std::scoped_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
  });
  const auto one_per_thread = [&](Orchestration& graph) {
    for (std::uint32_t task = 0; task < GetParam(); ++task) graph.submit(meet, TaskArgs());
  };
  for (int run = 0; run < 20; ++run) {
    ASSERT_THAT(worker_.run({}, one_per_thread, options_), Completes(GetParam()));
  }
  EXPECT_EQ(threads.size(), GetParam());
  EXPECT_TRUE(threads.contains(std::this_thread::get_id()));
}

// The helpers withdraw during the short kernels, and the caller then keeps the baton.
TEST_P(Threads, ComeBackForKernelsThatFollowManyShortOnes) {
  constexpr std::uint32_t kShort = 50'000;
  std::barrier meeting(GetParam());
  const KernelId work = kernel([&](const KernelContext& task) {
    if (task.call().args.empty())
      meeting.arrive_and_wait();
    else
      ++task.inout<std::uint32_t>(0)[0];
  });
  std::vector<std::uint32_t> count(1);
  const auto phases = [&](Orchestration& graph) {
    for (int phase = 0; phase < 3; ++phase) {
      TaskId last{};
      for (std::uint32_t task = 0; task < kShort; ++task)
        last = graph.submit(work, TaskArgs().add_inout(graph.tensor(0))).id();
      for (std::uint32_t task = 0; task < GetParam(); ++task)
        graph.submit(work, TaskArgs().after(last));
    }
  };
  ASSERT_THAT(worker_.run(RunArgs().inout("count", count), phases, options_),
              Completes(3 * (kShort + GetParam())));
  EXPECT_EQ(count[0], 3 * kShort);
}

// Each update reads a neighbour that a later task overwrites, so every kind of edge matters.
TEST_P(Threads, KeepSequentialMeaningAndATruthfulTrace) {
  constexpr std::uint32_t kCells = 16;
  constexpr std::uint32_t kUpdates = 4000;
  const auto mix = [](std::uint32_t own, std::uint32_t other) { return own * 31 + other; };
  const auto neighbour = [](std::uint32_t update) { return (update + 5) % kCells; };
  const KernelId update = kernel([&](const KernelContext& task) {
    std::uint32_t& cell = task.inout<std::uint32_t>(0)[0];
    // Gives other threads their chance, even on one hardware thread.
    std::this_thread::yield();
    cell = mix(cell, task.input<std::uint32_t>(1)[0]);
  });
  std::vector<std::uint32_t> cells(kCells);
  std::iota(cells.begin(), cells.end(), 1);
  std::vector<std::uint32_t> expected = cells;
  for (std::uint32_t i = 0; i < kUpdates; ++i) {
    expected[i % kCells] = mix(expected[i % kCells], expected[neighbour(i)]);
  }
  const auto updates = [&](Orchestration& graph) {
    const Tensor all = graph.tensor("cells");
    for (std::uint32_t i = 0; i < kUpdates; ++i) {
      graph.submit(
          update,
          TaskArgs().add_inout(all.select(0, i % kCells)).add_input(all.select(0, neighbour(i))));
    }
  };
  options_.trace = true;
  Result<RunReport> report = worker_.run(RunArgs().inout("cells", cells), updates, options_);
  ASSERT_THAT(report, Completes(kUpdates));
  EXPECT_EQ(cells, expected);

  const Image image = worker_.last_build()->image.view();
  Trace& trace = report->trace;
  ASSERT_EQ(trace.size(), image.tasks.size());
  std::ranges::sort(trace, {}, &BlockEvent::task);
  for (const BlockEvent& event : trace) {
    for (const std::uint32_t producer : image.producers_of(image.tasks[event.task])) {
      ASSERT_LE(trace[producer].end_ns, event.start_ns) << producer << " before " << event.task;
    }
  }
}

TEST(DirectDispatch, DoesNotChargeAKernelForTheTasksBeforeIt) {
  Worker worker;
  const KernelId noop = TestKernels(worker.kernels()).noop;
  const auto dummies_between = [&](Orchestration& graph) {
    graph.submit(noop, TaskArgs());
    for (int task = 0; task < 10'000; ++task) graph.submit_dummy(TaskArgs());
    graph.submit(noop, TaskArgs());
  };
  const Result<RunReport> report = worker.run({}, dummies_between, {.threads = 1, .trace = true});
  ASSERT_THAT(report, Completes(10'002));
  ASSERT_EQ(report->trace.size(), 2U);
  // One reading of the clock must not serve for both.
  EXPECT_NE(report->trace[0].end_ns, report->trace[1].start_ns);
}

TEST(ThreadCounts, MayChangeBetweenRuns) {
  Worker worker;
  const TestKernels kernels(worker.kernels());
  const auto wide = [&](Orchestration& graph) {
    graph.submit(kernels.noop, TaskArgs().blocks(500));
  };
  for (const std::uint32_t threads : {8U, 1U, 2U, 0U, 8U}) {
    EXPECT_THAT(worker.run({}, wide, {.threads = threads}), Completes(1));
    EXPECT_THAT(worker.run({}, wide, {.seed = threads}), Completes(1));
  }
}

}  // namespace
}  // namespace lockstep
