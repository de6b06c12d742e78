// Guards on what a task costs, in what can be counted. Each limit is about a tenth above the count;
// lower it when the count falls.
#include "runtime/base/random.h"
#include "runtime/device/capacity.h"
#include "runtime/testing/counted_heap.h"
#include "runtime/testing/support.h"

namespace lockstep {
namespace {

constexpr std::uint32_t kCountedTasks = 4096;

struct CountedShape {
  const char* name;
  // The two cells that a task reads, and the one that it writes.
  std::array<std::uint32_t, 3> (*cells_of)(std::uint32_t task);
  // The most for each task.
  double device_bytes;
  double host_bytes;
  double steps;
  double looks;

  friend std::ostream& operator<<(std::ostream& out, const CountedShape& shape) {
    return out << shape.name;
  }
};

std::array<std::uint32_t, 3> chain_cells(std::uint32_t /*task*/) { return {0, 1, 0}; }

std::array<std::uint32_t, 3> independent_cells(std::uint32_t task) {
  return {2 * task, 2 * task + 1, 2 * task};
}

std::array<std::uint32_t, 3> random_cells(std::uint32_t task) {
  Random random(task);
  return {random.below(256), random.below(256), random.below(256)};
}

class CostPerTask : public testing::TestWithParam<CountedShape> {
 protected:
  [[nodiscard]] Orchestrate tasks(std::uint32_t count) const {
    return [this, count](Orchestration& graph) {
      const auto cell = [&](std::uint32_t at) { return graph.tensor(0).slice(0, at, at + 1); };
      for (std::uint32_t task = 0; task < count; ++task) {
        const auto [first, second, out] = GetParam().cells_of(task);
        graph.submit(kernels_.add,
                     TaskArgs().add_input(cell(first), cell(second)).add_output(cell(out)));
      }
    };
  }
  void run(std::uint32_t count, const RunOptions& options) {
    EXPECT_THAT(worker_.run(args_, tasks(count), options), Completes(count));
  }
  static double per_task(std::uint64_t total) { return static_cast<double>(total) / kCountedTasks; }

  Worker worker_;
  TestKernels kernels_{worker_.kernels()};
  std::vector<std::uint32_t> cells_ = std::vector<std::uint32_t>(2 * kCountedTasks);
  RunArgs args_ = RunArgs().inout("cells", cells_);
};

INSTANTIATE_TEST_SUITE_P(On, CostPerTask,
                         testing::Values(CountedShape{"chain", chain_cells, 132, 186, 3.3, 2.2},
                                         CountedShape{"independent", independent_cells, 128, 325,
                                                      0.53, 2.2},
                                         CountedShape{"random", random_cells, 146, 220, 0.9, 2.2}),
                         testing::PrintToStringParamName());

TEST_P(CostPerTask, WarmRunsAndReplaysAllocateNothingForIt) {
  const auto allocations_of = [](const auto& action) {
    const std::size_t before = heap().allocations;
    action();
    return heap().allocations - before;
  };
  for (const Runtime runtime : {Runtime::kStreaming, Runtime::kHostBuilt}) {
    const RunOptions options{.seed = 1, .runtime = runtime};
    run(kCountedTasks, options);
    run(kCountedTasks, options);
    const std::size_t for_one = allocations_of([&] { run(1, options); });
    EXPECT_LE(allocations_of([&] { run(kCountedTasks, options); }), for_one);
  }
  EXPECT_EQ(allocations_of([&] { worker_.replay({.seed = 1}).value(); }), 0);
}

TEST_P(CostPerTask, ItTakesFewBytesOnTheDevice) {
  const auto bytes_for = [&](std::uint32_t count) {
    const Packet packet = worker_.build(args_, tasks(count)).value().serialize();
    const SlotCapacity needed = SlotCapacity::needed_by(
        CheckedPacket::check(packet, worker_.kernels()).value(), worker_.arch());
    return needed.packet_bytes + needed.state_bytes;
  };
  EXPECT_LE(per_task(bytes_for(kCountedTasks) - bytes_for(1)), GetParam().device_bytes);
}

// With the spare room of growing vectors.
TEST_P(CostPerTask, ItTakesFewBytesToBuild) {
  run(1, {.seed = 1});
  const std::size_t before = heap().live_bytes;
  const BuildLease build = worker_.build(args_, tasks(kCountedTasks)).value();
  EXPECT_LE(per_task(heap().live_bytes - before), GetParam().host_bytes);
}

// A step is a phase of a scheduler or the resolver that found work.
TEST_P(CostPerTask, ItTakesFewStepsToSchedule) {
  run(kCountedTasks, {.seed = 1, .trace = true, .trace_level = TraceLevel::kActivity});
  const Activity activity = worker_.last_trace().value().activity;
  std::uint64_t steps = activity.resolver.size();
  for (const std::vector<PhaseEvent>& phases : activity.schedulers) steps += phases.size();
  std::uint64_t looks = 0;
  for (const PhaseEvent& phase : activity.resolver) looks += phase.amount;
  EXPECT_GE(looks, kCountedTasks);
  EXPECT_LE(per_task(steps), GetParam().steps);
  EXPECT_LE(per_task(looks), GetParam().looks);
}

}  // namespace
}  // namespace lockstep
