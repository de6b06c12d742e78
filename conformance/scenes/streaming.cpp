// Scenes about an orchestration that runs beside its tasks, and memory that is used again.
#include <numeric>

#include "conformance/scenes/catalog.h"

namespace lockstep::conformance {
namespace {

using Integers = std::vector<std::int32_t>;

// Long enough for the orchestration to get far ahead of the last task.
constexpr std::int32_t kChain = 20;

// Inout; a scalar to add to each element.
void raise_kernel(const KernelContext& task) {
  const auto values = task.inout<std::int32_t>(0);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += task.scalar<std::int32_t>(0);
}

// Inout, input: the first gains the second.
void gain_kernel(const KernelContext& task) {
  const auto sums = task.inout<std::int32_t>(0);
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += task.input<std::int32_t>(1)[i];
}

// Input, output: each block takes the element of the block at the other end, and adds 1.
void mirror_kernel(const KernelContext& task) {
  const std::uint32_t block = task.block_index();
  task.output<std::int32_t>(1)[block] =
      task.input<std::int32_t>(0)[task.block_count() - 1 - block] + 1;
}

class Arithmetic {
 public:
  explicit Arithmetic(SceneRun& run)
      : raise_(run.kernel("raise", CoreType::kAiv, raise_kernel)),
        gain_(run.kernel("gain", CoreType::kAic, gain_kernel)) {}

  void raise(Orchestration& graph, const Tensor& values, std::int32_t by) const {
    graph.submit(raise_, TaskArgs().add_inout(values).add_scalar(by));
  }
  void raise_one_by_one(Orchestration& graph, const Tensor& values, std::int32_t by) const {
    for (std::int32_t done = 0; done < by; ++done) raise(graph, values, 1);
  }
  void gain(Orchestration& graph, const Tensor& sums, const Tensor& terms) const {
    graph.submit(gain_, TaskArgs().add_inout(sums).add_input(terms));
  }

 private:
  KernelId raise_;
  KernelId gain_;
};

void add_counter(SceneRun& run, std::string name, std::int32_t from, std::int32_t to) {
  run.add(std::move(name), Direction::kInOut, Integers{from}, {{static_cast<float>(to)}});
}

// The host-built runtime cannot wait for a task, and must say so.
Result<SceneResult> expect_tasks_if_streamed(const SceneRun& run, std::uint32_t tasks,
                                             const Orchestrate& orchestrate) {
  if (run.is_streamed()) return run.expect_tasks(tasks, orchestrate);
  return run.expect_refusal({ErrorCode::kHostElementAccess, {"\"x\"", "an earlier task"}},
                            orchestrate);
}

}  // namespace

Result<SceneResult> blocking_get(SceneRun& run) {
  const Arithmetic kernels(run);
  add_counter(run, "x", 3, 3 + kChain);
  add_counter(run, "y", 0, 3 + kChain);
  return expect_tasks_if_streamed(run, 3 + 2 * kChain, [&](Orchestration& graph) {
    kernels.raise_one_by_one(graph, graph.tensor("x"), kChain);
    kernels.raise_one_by_one(graph, graph.tensor("y"),
                             graph.get<std::int32_t>(graph.tensor("x"), {0}));
  });
}

Result<SceneResult> blocking_set(SceneRun& run) {
  const Arithmetic kernels(run);
  add_counter(run, "x", 100, 5000);
  add_counter(run, "before", 0, kChain + 100);
  add_counter(run, "after", 0, 7);
  return expect_tasks_if_streamed(run, 2 * kChain + 2, [&](Orchestration& graph) {
    const Tensor x = graph.tensor("x");
    // The first set comes behind a late reader, and the second behind late writers.
    kernels.raise_one_by_one(graph, graph.tensor("before"), kChain);
    kernels.gain(graph, graph.tensor("before"), x);
    graph.set(x, {0}, 7);
    kernels.gain(graph, graph.tensor("after"), x);
    kernels.raise_one_by_one(graph, x, kChain);
    graph.set(x, {0}, 5000);
  });
}

Result<SceneResult> initial_values(SceneRun& run) {
  constexpr std::uint32_t kElements = 50;
  constexpr std::uint32_t kRounds = 12;
  const Arithmetic kernels(run);
  const auto holding = [](std::uint32_t value) {
    return NewTensor{DType::kI32, {kElements}, "", value};
  };
  // Round r adds r, then 100 r, and then the r that the orchestration reads.
  constexpr std::uint32_t kSum = 102 * kRounds * (kRounds + 1) / 2;
  run.add("sums", Direction::kInOut, Integers(kElements), {std::vector<float>(kElements, kSum)});
  // Every round but the first gets memory that the one before has spoilt.
  const RingSize round = need_of(6, {holding(0), holding(0)});
  run.limit_rings(each_ring({8, round.heap_bytes + 64, 8}));
  run.expect_need({RingSize{}, round});
  return run.expect({.completed = 5 * kRounds, .slots = 6 * kRounds}, [&](Orchestration& graph) {
    const Tensor sums = graph.tensor("sums");
    for (std::uint32_t number = 1; number <= kRounds; ++number) {
      const Scope scope = graph.scope();
      const Tensor plain = graph.allocate(holding(number));
      const Tensor of_task =
          graph.submit_allocation(TaskArgs().add_output(holding(100 * number))).output();
      const auto seen = graph.get<std::int32_t>(plain, {kElements - 1});
      for (const Tensor& terms : {plain, of_task}) {
        kernels.gain(graph, sums, terms);
        kernels.raise(graph, terms, -9999);
      }
      kernels.raise(graph, sums, seen);
    }
  });
}

Result<SceneResult> early_dispatch(SceneRun& run) {
  constexpr std::uint32_t kLinks = 6;
  const KernelId mirror = run.kernel("mirror", CoreType::kAiv, mirror_kernel);
  // The last has more blocks than any chip has cores, so its waves need those that a consumer
  // wants.
  constexpr std::array<std::uint32_t, 4> kWidths{1, 1, 5, 200};
  for (std::size_t chain = 0; chain < kWidths.size(); ++chain) {
    Integers start(kWidths[chain]);
    std::vector<float> end(start.size());
    std::iota(start.begin(), start.end(), 0);
    std::iota(end.begin(), end.end(), float{kLinks});
    run.in("start" + std::to_string(chain), start);
    run.add("end" + std::to_string(chain), Direction::kOut, Integers(start.size(), -1), {end});
  }
  return run.expect_tasks(kLinks * size32(kWidths), [&](Orchestration& graph) {
    for (std::size_t chain = 0; chain < kWidths.size(); ++chain) {
      Tensor from = graph.tensor("start" + std::to_string(chain));
      for (std::uint32_t link = 1; link <= kLinks; ++link) {
        const Tensor to = link == kLinks ? graph.tensor("end" + std::to_string(chain))
                                         : graph.allocate({DType::kI32, from.shape()});
        graph.submit(mirror, TaskArgs()
                                 .add_input(from)
                                 .add_output(to)
                                 .blocks(kWidths[chain])
                                 .allow_early_dispatch());
        from = to;
      }
    }
  });
}

}  // namespace lockstep::conformance
