// What a worker takes from the process.
#include <filesystem>
#include <stdexcept>

#include "runtime/testing/counted_heap.h"
#include "runtime/testing/support.h"

namespace lockstep {
namespace {

std::ptrdiff_t live_threads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

class Resources : public TargetTest {
 protected:
  // Three tasks a step, with temporaries, scopes, names, strided views, joins and `last` as a MIX
  // task.
  Result<RunReport> run_steps(std::uint32_t steps, KernelId last) {
    return run(args_, [&](Orchestration& graph) {
      const Tensor grid = graph.tensor("grid");
      for (std::uint32_t step = 0; step < steps; ++step) {
        const Scope scope = graph.scope();
        const Submitted filled =
            graph.submit(kernels_.fill,
                         TaskArgs().add_output(NewTensor{DType::kF32, {8}, "ones"}).add_scalar(1));
        graph.submit(kernels_.accumulate,
                     TaskArgs().add_inout(grid.select(1, step % 8)).add_input(filled.output()));
        graph.submit({last, last, last}, TaskArgs().add_input(grid).blocks(2).name("reader"));
      }
    });
  }

  std::vector<float> grid_ = std::vector<float>(64);
  RunArgs args_ = RunArgs().inout("grid", grid_, Shape(8, 8));
};
LOCKSTEP_SUITE_ON_ALL_TARGETS(Resources);

TEST_P(Resources, AWarmRunAllocatesNothingPerTask) {
  const auto allocations_for = [&](std::uint32_t steps) {
    const std::size_t before = heap().allocations;
    const Result<RunReport> report = run_steps(steps, kernels_.noop);
    const std::size_t made = heap().allocations - before;
    EXPECT_THAT(report, Completes(3 * steps));
    return made;
  };
  const std::size_t cold = allocations_for(3000);
  const std::size_t warm = allocations_for(3000);
  EXPECT_GT(cold, warm);
  EXPECT_EQ(warm, allocations_for(1));
  // The caller's std::function.
  EXPECT_LE(warm, 1U);
}

TEST_P(Resources, ABlockingRunStartsNoThreadOfTheWorkers) {
  options_.threads = 1;
  const std::ptrdiff_t before = live_threads();
  const auto nothing = [](Orchestration&) {};
  const CallableHandle callable = worker_.register_callable({{}, 0, nothing}).value();
  for (const Runtime runtime : {Runtime::kHostBuilt, Runtime::kStreaming}) {
    options_.runtime = runtime;
    EXPECT_THAT(worker_.run({}, callable, options_), Completes(0));
  }
  EXPECT_LE(live_threads(), before);
}

TEST_P(Resources, TenThousandRunsLeaveMemoryAndThreadsFlat) {
  const KernelId failing =
      kernel("failing", [](const KernelContext&) { throw std::range_error(""); });
  // Of each hundred runs, one fails on the device and one is refused.
  const auto run_hundred = [&] {
    int succeeded = run_steps(1, failing) ? 1 : 0;
    succeeded += run_steps(1, KernelId::kNone) ? 1 : 0;
    for (std::uint32_t i = 0; i < 98; ++i) succeeded += run_steps(1 + i % 2, kernels_.noop) ? 1 : 0;
    return succeeded;
  };
  ASSERT_EQ(run_hundred(), 98);
  const std::ptrdiff_t threads = live_threads();
  const std::uint64_t device_bytes = worker_.device_bytes_in_use();
  const std::size_t heap_bytes = heap().live_bytes;
  for (int hundreds = 0; hundreds < 100; ++hundreds) ASSERT_EQ(run_hundred(), 98);
  EXPECT_EQ(heap().live_bytes.load(), heap_bytes);
  EXPECT_EQ(worker_.device_bytes_in_use(), device_bytes);
  // An earlier test's threads may have been still on their way out.
  EXPECT_LE(live_threads(), threads);
  EXPECT_EQ(grid_[0], 101 * 98);
}

}  // namespace
TEST_P(Resources, ALongStreamLeavesMemoryFlat) {
#ifdef NDEBUG
  // Ten million tasks, once.
  const bool is_full = !options_.seed && GetParam().arch == architectures().front();
  const std::uint32_t rounds = is_full ? 2'000'000 : 25'000;
#else
  const std::uint32_t rounds = 5'000;
#endif
  options_.runtime = Runtime::kStreaming;
  options_.rings = each_ring({64, 20'000, 64});
  const auto body = [](GraphBody& graph, KernelId accumulate) {
    graph.submit(accumulate, TaskArgs().add_inout(graph.tensor(0)).add_input(graph.tensor(1)));
  };
  const KernelId copies =
      kernel("copies", [](const KernelContext& task) { task.copy_async(0, 1); });
  // The most seen, which includes the device's memory.
  std::size_t early = 0;
  std::size_t late = 0;
  const std::size_t before = heap().live_bytes;
  const Result<RunReport> report = run(args_, [&](Orchestration& graph) {
    for (std::uint32_t round = 0; round < rounds; ++round) {
      const Scope scope = graph.scope();
      // No two rounds have the same layout.
      const Tensor ones =
          graph.allocate({DType::kF32, {8 + round % 99}, "a name of some length"}).slice(0, 0, 8);
      const Tensor unused = graph.allocate({DType::kU8, {0, round}});
      const Submitted copy =
          graph.submit_allocation(TaskArgs().add_output(NewTensor{DType::kF32, {8}}));
      graph.submit(kernels_.fill, TaskArgs().add_output(ones).add_scalar(1).name("fill"));
      graph.submit(copies, TaskArgs().add_output(copy.output()).add_input(ones, unused));
      graph.submit_graph(
          body, TaskArgs().add_tensors(graph.tensor(0).select(1, round % 8), copy.output()),
          kernels_.accumulate);
      graph.submit_dummy(TaskArgs().add_input(graph.tensor(0)));
      std::size_t& most = round < 2500 ? early : late;
      most = std::max<std::size_t>(most, heap().live_bytes);
    }
  });
  EXPECT_THAT(report, Completes(4 * rounds));
  EXPECT_EQ(grid_[0], rounds / 8);
  EXPECT_LT(late, before + (4 << 20));
  EXPECT_LT(late, early + (1 << 20));
}

TEST_P(Resources, AStreamSoonForgetsWhichElementsOfLargeTemporariesWereWritten) {
  constexpr std::uint32_t kElements = 4 << 20;
  options_.runtime = Runtime::kStreaming;
  options_.rings[1].heap_bytes = kElements;
  options_.poison.reset();
  const std::size_t before = heap().live_bytes;
  const auto orchestrate = [&](Orchestration& graph) {
    for (int round = 0; round < 200; ++round) {
      const Scope scope = graph.scope();
      const Tensor large = graph.allocate({DType::kU8, {kElements}});
      graph.submit(kernels_.noop, TaskArgs().add_output(large.slice(0, 0, 1)));
    }
  };
  EXPECT_THAT(run({}, orchestrate), Completes(200));
  // A bit for each element of them all would be 100 MiB.
  EXPECT_LT(heap().live_bytes, before + (32 << 20));
}

}  // namespace lockstep
