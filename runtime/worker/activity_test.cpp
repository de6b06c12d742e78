#include <map>
#include <set>

#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::array kRuntimes{Runtime::kHostBuilt, Runtime::kStreaming};

class ActivityTest : public TargetTest {
 protected:
  ActivityTest() {
    options_.trace = true;
    options_.trace_level = TraceLevel::kActivity;
  }

  RunTrace trace() { return worker_.last_trace().value(); }

  // Task 2 is skipped, 3 is a dummy, and 4 a call whose node is numbered 5.
  void submit_one_of_each(Orchestration& top) const {
    const Tensor x = top.allocate({DType::kF32, {4, 4}, "x", 1});
    const Tensor y = top.allocate({DType::kF32, {4, 4}});
    top.submit(kernels_.copy_async, TaskArgs().add_input(x.transpose()).add_output(y).blocks(2));
    top.submit(kernels_.roll, TaskArgs().add_inout(y.reshape({16})).blocks(5).sync_start());
    top.submit(kernels_.noop, TaskArgs().only_if(y.at({0, 0}), Comparison::kLess, 0));
    top.submit_dummy(TaskArgs().add_inout(y));
    top.submit_graph(
        [](GraphBody& body, KernelId id) { body.submit(id, TaskArgs().add_scalar(1, 2)); },
        TaskArgs().add_input(y), kernels_.noop);
  }
  Orchestrate one_of_each_ = [this](Orchestration& top) { submit_one_of_each(top); };
};
LOCKSTEP_SUITE_ON_ALL_TARGETS(ActivityTest);

std::map<Phase, std::uint32_t> amounts_of(const Activity& activity) {
  std::vector<std::vector<PhaseEvent>> threads = activity.schedulers;
  threads.insert(threads.end(), {activity.orchestrator, activity.resolver});
  std::map<Phase, std::uint32_t> amounts;
  for (const std::vector<PhaseEvent>& events : threads) {
    std::uint64_t now_ns = 0;
    for (const PhaseEvent& event : events) {
      EXPECT_TRUE(now_ns <= event.start_ns && event.start_ns <= event.end_ns);
      EXPECT_EQ(event.amount == 0, event.phase == Phase::kWait);
      now_ns = event.end_ns;
      amounts[event.phase] += event.amount;
    }
  }
  return amounts;
}

std::multiset<std::uint32_t> tasks_at(const Activity& activity, Milestone milestone) {
  std::multiset<std::uint32_t> tasks;
  for (const TaskEvent& event : activity.tasks) {
    if (event.milestone == milestone) tasks.insert(event.task);
  }
  return tasks;
}

TEST_P(ActivityTest, ThePhasesAccountForTheWork) {
  for (const Runtime runtime : kRuntimes) {
    options_.runtime = runtime;
    ASSERT_THAT(run({}, one_of_each_), Completes(5));
    const Activity activity = trace().activity;
    std::map<Phase, std::uint32_t> amounts = amounts_of(activity);
    EXPECT_EQ(amounts[Phase::kSubmit], runtime == Runtime::kStreaming ? 5U : 0U);
    EXPECT_EQ(amounts[Phase::kComplete], 8U);
    EXPECT_EQ(amounts[Phase::kDispatch], 3U);
    EXPECT_EQ(amounts[Phase::kDrain], 10U);
    EXPECT_EQ(amounts[Phase::kAsyncPoll], 2U);
    EXPECT_EQ(amounts[Phase::kGraphPrepare], 2U);
    EXPECT_GE(amounts[Phase::kResolve], 10U);
    EXPECT_THAT(tasks_at(activity, Milestone::kCompleted), ElementsAre(0, 1, 2, 3, 4, 5));
    EXPECT_THAT(tasks_at(activity, Milestone::kSkipped), ElementsAre(2));
    EXPECT_THAT(tasks_at(activity, Milestone::kCallStarted), ElementsAre(4));
    EXPECT_THAT(activity.pmu, IsEmpty());
  }
}

TEST_P(ActivityTest, WaitsAndEarlyDispatchShow) {
  options_.runtime = Runtime::kStreaming;
  options_.rings[1].slots = 8;
  const Result<RunReport> report = run({}, [&](Orchestration& top) {
    std::optional<TaskId> last;
    for (int task = 0; task < 100; ++task) {
      const auto scope = top.scope();
      last = top.submit(kernels_.noop, TaskArgs().after(last).allow_early_dispatch()).id();
    }
  });
  ASSERT_THAT(report, Succeeds());
  std::map<Phase, std::uint32_t> amounts = amounts_of(trace().activity);
  EXPECT_TRUE(amounts.contains(Phase::kWait));
  EXPECT_EQ(amounts[Phase::kDispatch], 100 - report->early_dispatches);
  EXPECT_GE(amounts[Phase::kEarlyDispatch], 2 * report->early_dispatches);
  EXPECT_GT(amounts[Phase::kEarlyDispatch], 0U);
}

TEST_P(ActivityTest, AFailedRunKeepsItsTraceAndARefusedOneHasNone) {
  const KernelId fails =
      kernel("fails", [](const KernelContext&) { throw std::runtime_error("no"); });
  for (const Runtime runtime : kRuntimes) {
    options_.runtime = runtime;
    const auto orchestrate = [&](Orchestration& top) {
      const auto scope = top.scope();
      const TaskId first = top.submit(kernels_.noop, TaskArgs()).id();
      top.submit_graph([](GraphBody& body, KernelId id) { body.submit(id, TaskArgs()); },
                       TaskArgs().after(first), fails);
    };
    ASSERT_THAT(run({}, orchestrate), Fails(ErrorCode::kKernelFailed, "no"));
    EXPECT_EQ(trace().blocks.size(), 2U);
    EXPECT_EQ(trace().activity.failed_task, 2U);
    EXPECT_THAT(tasks_at(trace().activity, Milestone::kCompleted), ElementsAre(0));
    EXPECT_EQ(trace().scopes.size(), runtime == Runtime::kStreaming ? 2U : 0U);

    ASSERT_FALSE(run({}, [](Orchestration& top) { top.submit(KernelId::kNone, TaskArgs()); }));
    EXPECT_THAT(trace().blocks, IsEmpty());
    EXPECT_EQ(trace().activity, Activity());
  }
}

TEST_P(ActivityTest, OnlyAHigherLevelRecordsItAndASeedKeepsItsSchedule) {
  for (const Runtime runtime : kRuntimes) {
    options_.runtime = runtime;
    if (options_.seed) options_.schedule.strategy = Strategy::kRandom;
    options_.trace_level = TraceLevel::kActivity;
    const Trace detailed = run({}, one_of_each_).value().trace;
    EXPECT_EQ(trace().blocks, detailed);
    options_.trace_level = TraceLevel::kBlocks;
    const Trace plain = run({}, one_of_each_).value().trace;
    EXPECT_EQ(trace().activity, Activity());
    EXPECT_TRUE(!options_.seed || plain == detailed);
  }
}

TEST_P(ActivityTest, ThePmuCountsWhatEachBlockDid) {
  options_.trace_level = TraceLevel::kPmu;
  const bool has_ten = worker_.arch().pmu.counters == 10;
  for (const Runtime runtime : kRuntimes) {
    options_.runtime = runtime;
    ASSERT_THAT(run({}, one_of_each_), Succeeds());
    std::map<std::uint32_t, std::vector<PmuCounts>> by_task;
    for (const std::vector<PmuRecord>& records : trace().activity.pmu) {
      for (const PmuRecord& record : records)
        by_task[record.task].emplace_back(record.counts)[0] = 0;
    }
    EXPECT_EQ(by_task.size(), 3U);
    EXPECT_EQ(by_task[0], std::vector(2, PmuCounts{0, 2, 1, 64, 64, 0, 1, 32}));
    EXPECT_EQ(by_task[1], std::vector(5, PmuCounts{0, 1, 0, 64, 64, 1}));
    EXPECT_EQ(by_task[5], std::vector(1, PmuCounts{0, 0, 0, 0, 0, 0, 0, 0, 0, has_ten ? 2U : 0U}));
  }
}

// With more blocks than cores, a second kernel can end before the first is collected.
TEST_P(ActivityTest, NoKernelGetsTheCountsOfTheNext) {
  options_.trace_level = TraceLevel::kPmu;
  const auto orchestrate = [&](Orchestration& top) {
    const Tensor x = top.allocate({DType::kU8, {1000}, "x", 0});
    for (int task = 0; task < 1000; ++task)
      top.submit(kernels_.noop, TaskArgs().add_input(x.slice(0, 0, task)));
  };
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    if (options_.seed) options_.seed = seed;
    ASSERT_THAT(run({}, orchestrate), Succeeds());
    const RunTrace traced = trace();
    std::map<std::uint32_t, PmuCounts> counts;
    for (const std::vector<PmuRecord>& records : traced.activity.pmu) {
      for (const PmuRecord& record : records) counts[record.task] = record.counts;
    }
    for (const BlockEvent& block : traced.blocks) {
      const PmuCounts& own = counts.at(block.task);
      ASSERT_EQ(own[std::to_underlying(PmuCounter::kViewBytesRead)], block.task);
      ASSERT_EQ(own[0],
                (block.end_ns - block.start_ns) / (1'000'000'000 / worker_.arch().counter_hz));
    }
  }
  // On threads, whether a block is ever queued depends on timing.
  const bool queued = worker_.device().probes()[std::to_underlying(Probe::kPendingSlotUsed)];
  if (queued || options_.seed) {
    EXPECT_EQ(queued, worker_.arch().pmu.outlasts_next_kernel);
  }
}

}  // namespace
}  // namespace lockstep
