#include "runtime/schedule/scheduler.h"

#include <atomic>
#include <map>
#include <set>
#include <stdexcept>

#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using enum ErrorCode;

constexpr std::uint32_t kAllLanes = 0b111;

MixKernels on_lanes(std::uint32_t mask, KernelId kernel) {
  const auto lane = [&](std::uint32_t bit) {
    return (mask & bit) != 0 ? std::optional(kernel) : std::nullopt;
  };
  return {lane(1), lane(2), lane(4)};
}

std::uint32_t number_of(CoreId core) { return static_cast<std::uint32_t>(core); }

// Whether each lane of each block of task 0 ran once, on a core of the right kind, and with its
// siblings on one cluster.
void expect_placed(const Trace& trace, std::uint32_t mask, std::uint32_t blocks) {
  std::vector<std::uint32_t> lanes_run(blocks);
  std::map<std::uint32_t, std::uint32_t> clusters;
  for (const BlockEvent& event : trace) {
    if (event.task != 0) continue;
    const auto lane = static_cast<std::uint32_t>(event.lane);
    const std::uint32_t core = number_of(event.core);
    ASSERT_EQ(lanes_run.at(event.block) >> lane & 1, 0U);
    lanes_run[event.block] |= 1U << lane;
    ASSERT_EQ(core % kLanes == 0, event.lane == Lane::kAic);
    if (std::has_single_bit(mask)) continue;
    ASSERT_EQ(core % kLanes, lane);
    ASSERT_EQ(clusters.emplace(event.block, core / kLanes).first->second, core / kLanes);
  }
  EXPECT_THAT(lanes_run, testing::Each(mask));
}

class Scheduling : public TargetTest {
 protected:
  // Runs one task, and checks its placement and that its successor saw all of it finished.
  Trace run_wide(std::uint32_t mask, std::uint32_t blocks) {
    SCOPED_TRACE(testing::Message() << "lanes " << mask << ", blocks " << blocks);
    finished_ = 0;
    options_.trace = true;
    const Result<RunReport> report = run({}, [&](Orchestration& graph) {
      const Submitted wide = graph.submit(on_lanes(mask, count_), TaskArgs().blocks(blocks));
      graph.submit(look_, TaskArgs().after(wide.id()));
    });
    EXPECT_THAT(report, Completes(2));
    if (!report) return {};
    EXPECT_EQ(seen_, blocks * std::popcount(mask));
    expect_placed(report->trace, mask, blocks);
    return report->trace;
  }

  // Fails one block of a task among much other work.
  Result<RunReport> run_failing(KernelId failing) {
    seen_ = kNoIndex;
    Result<RunReport> report = run({}, [&](Orchestration& graph) {
      graph.submit(on_lanes(kAllLanes, count_), TaskArgs().blocks(200));
      const Submitted culprit = graph.submit(failing, TaskArgs().blocks(200).name("culprit"));
      graph.submit(look_, TaskArgs().after(culprit.id()));
    });
    EXPECT_EQ(seen_, kNoIndex) << "a successor of the failed task ran";
    return report;
  }

  const std::uint32_t clusters_ = GetParam().arch->clusters;
  std::atomic<std::uint32_t> finished_ = 0;
  std::uint32_t seen_ = 0;
  KernelId count_ = kernel("count", [this](const KernelContext&) { ++finished_; });
  KernelId look_ = kernel("look", [this](const KernelContext&) { seen_ = finished_; });
};
LOCKSTEP_SUITE_ON_ALL_TARGETS(Scheduling);

TEST_P(Scheduling, RunsEveryShapeInWavesUnderEveryThreadSplit) {
  for (std::uint32_t threads = 2; threads <= worker_.arch().aicpu_threads; ++threads) {
    SCOPED_TRACE(threads);
    options_.aicpu_threads = threads;
    for (std::uint32_t mask = 1; mask <= kAllLanes; ++mask) {
      for (const std::uint32_t blocks : {1U, clusters_, 5 * clusters_ + 1}) run_wide(mask, blocks);
    }
  }
}

TEST_P(Scheduling, ALoneSchedulerReachesEveryCore) {
  options_.aicpu_threads = 2;
  const auto cores_used = [&](std::uint32_t mask, std::uint32_t blocks) {
    std::set<CoreId> cores;
    for (const BlockEvent& event : run_wide(mask, blocks)) {
      if (event.task == 0) cores.insert(event.core);
    }
    return cores.size();
  };
  EXPECT_EQ(cores_used(kAllLanes, clusters_), 3 * clusters_);
  EXPECT_EQ(cores_used(0b010, 2 * clusters_), 2 * clusters_);
  EXPECT_EQ(cores_used(0b001, clusters_), clusters_);
}

TEST_P(Scheduling, RefusesOptionsOutOfRange) {
  const auto run_with = [&](const RunOptions& options) {
    return worker_.run({}, [](Orchestration&) {}, options);
  };
  const std::uint32_t most = worker_.arch().aicpu_threads;
  const std::string range = "runs on 2 to " + std::to_string(most) + " AICPU threads";
  EXPECT_THAT(run_with({.aicpu_threads = 1}), Fails(kInvalidArgument, range));
  EXPECT_THAT(run_with({.aicpu_threads = most + 1}), Fails(kInvalidArgument, range));
  EXPECT_THAT(run_with({.seed = 0, .threads = 256}), Completes(0));
  EXPECT_THAT(run_with({.threads = 257}), Fails(kInvalidArgument, "up to 256 host threads"));
  EXPECT_THAT(run_with({.kernel_timeout = std::chrono::seconds(0)}),
              Fails(kInvalidArgument, "must be positive"));
}

TEST_P(Scheduling, SurvivesTheTokenWrapAtAnyDispatch) {
  static_assert(next_token(Token::kLast) == Token::kFirst);
  for (std::uint16_t dispatches = 0; dispatches < 6; ++dispatches) {
    worker_ = Worker(*GetParam().arch, {.dispatches_before_token_wrap = dispatches});
    count_ = kernel("count", [this](const KernelContext&) { ++finished_; });
    look_ = kernel("look", [this](const KernelContext&) { seen_ = finished_; });
    run_wide(kAllLanes, 8 * clusters_);
  }
}

TEST_P(Scheduling, AKernelsExceptionFailsTheRunAndLeavesTheDeviceUsable) {
  std::exception_ptr exception;
  const KernelId throwing = kernel("throwing", [&](const KernelContext& task) {
    if (task.block_index() == 77) std::rethrow_exception(exception);
  });
  exception = std::make_exception_ptr(std::runtime_error("no luck"));
  EXPECT_THAT(run_failing(throwing),
              testing::AllOf(Fails(kKernelFailed, R"(task 1 "culprit" (kernel "throwing", )"),
                             Fails(kKernelFailed, "), block 77: no luck")));
  exception = std::make_exception_ptr(KernelError(kDeviceFault, "chosen code"));
  EXPECT_THAT(run_failing(throwing), Fails(kDeviceFault, "block 77: chosen code"));
  exception = std::make_exception_ptr(42);
  EXPECT_THAT(run_failing(throwing), Fails(kKernelFailed, "not a std::exception"));
  run_wide(kAllLanes, 4 * clusters_);
}

// These choose their own seeds, so they run once per chip.
class SeededScheduling : public Scheduling {};
std::vector<Target> seeded_targets() {
  std::vector<Target> targets = all_targets();
  std::erase_if(targets, [](const Target& target) { return !target.options.seed; });
  return targets;
}
INSTANTIATE_TEST_SUITE_P(On, SeededScheduling, testing::ValuesIn(seeded_targets()),
                         testing::PrintToStringParamName());

TEST_P(SeededScheduling, UsesPendingSlotsAndNeverOverlapsOnACore) {
  int back_to_back = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    options_.seed = seed;
    const Trace trace = run_wide(kAllLanes, 6 * clusters_);
    for (std::size_t index = 1; index < trace.size(); ++index) {
      if (trace[index].core != trace[index - 1].core) continue;
      ASSERT_GE(trace[index].start_ns, trace[index - 1].end_ns) << seed;
      // A round trip through the scheduler takes simulated time, so this block was already there.
      if (trace[index].start_ns == trace[index - 1].end_ns) ++back_to_back;
    }
  }
  EXPECT_GT(back_to_back, 100);
}

TEST_P(SeededScheduling, TheSeedAloneDecidesTheTrace) {
  const auto trace_for = [&](std::uint64_t seed) {
    options_.seed = seed;
    return run_wide(0b011, 3 * clusters_);
  };
  const Trace first = trace_for(5);
  EXPECT_NE(trace_for(6), first);
  options_.poison = 99;
  EXPECT_EQ(trace_for(5), first);
}

TEST_P(SeededScheduling, ABlockPastTheKernelTimeoutFailsTheRun) {
  std::uint64_t longest = 0;
  for (const BlockEvent& event : run_wide(kAllLanes, clusters_)) {
    longest = std::max(longest, event.end_ns - event.start_ns);
  }
  options_.kernel_timeout = std::chrono::nanoseconds(longest);
  run_wide(kAllLanes, clusters_);
  options_.kernel_timeout = std::chrono::nanoseconds(1);
  EXPECT_THAT(run_failing(kernels_.noop),
              Fails(kKernelTimeout, "past the kernel timeout of 1e-09 s; raise the timeout"));
  options_.kernel_timeout = std::chrono::seconds(1);
  run_wide(kAllLanes, clusters_);
}

}  // namespace
}  // namespace lockstep
