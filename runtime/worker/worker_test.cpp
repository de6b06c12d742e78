#include "runtime/worker/worker.h"

#include <numeric>
#include <vector>

#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using enum ErrorCode;

template <class T>
concept Accumulates = requires(T view) { view[0] += 1; } || requires(T view) {
  view[0] = view[1];
} || requires(T view, float value) { value = view(0); };
static_assert(Accumulates<View<float>> && !Accumulates<Output<float>>,
              "an output cannot be read by mistake");

TEST(Worker, RefusesAnotherWorkersDeviceMemory) {
  std::array<Worker, 2> workers;
  const DeviceAddress first = workers[0].malloc(4).value();
  ASSERT_THAT(workers[1].malloc(4), Succeeds());
  EXPECT_THAT(workers[1].copy_to(first, std::array<std::byte, 4>{}),
              Fails(ErrorCode::kInvalidArgument, "not inside one allocation"));
}

TEST(Worker, RunsTheFirstExample) {
  Worker worker;
  const KernelId add =
      *worker.register_kernel("add", CoreType::kAiv, [](const KernelContext& task) {
        const auto a = task.input<float>(0);
        const auto b = task.input<float>(1);
        const auto sum = task.output<float>(2);
        for (std::size_t i = 0; i < sum.size(); ++i) sum[i] = a[i] + b[i];
      });
  const std::vector<float> x{1, 2, 3, 4};
  std::vector<float> y(4);
  const auto report = worker.run(RunArgs().in("x", x).out("y", y), [&](Orchestration& graph) {
    const Tensor in = graph.tensor("x");
    const Tensor twice =
        graph.submit(add, TaskArgs().add_input(in, in).add_output(NewTensor{DType::kF32, {4}}))
            .output();
    graph.submit(add, TaskArgs().add_input(twice, in).add_output(graph.tensor("y")));
  });
  ASSERT_TRUE(report) << to_string(report.error());
  EXPECT_EQ(report->completed, 2U);
  EXPECT_THAT(y, testing::ElementsAre(3, 6, 9, 12));
}

TEST(Worker, MemoryKeptFromOneRunNeverCrowdsOutTheNext) {
  constexpr std::uint32_t kMemory = 1 << 20;
  Worker worker(*architectures().front(), {.memory_bytes = kMemory});
  const auto run_with = [&](std::uint32_t argument_bytes, std::uint32_t heap_bytes) {
    const std::vector<std::uint8_t> argument(argument_bytes);
    return worker.run(RunArgs().in("x", argument), [&](Orchestration& graph) {
      std::ignore = graph.allocate({DType::kU8, {heap_bytes}});
    });
  };
  EXPECT_THAT(run_with(kMemory * 3 / 4, 1), Completes(0));
  EXPECT_THAT(run_with(1, kMemory * 3 / 4), Completes(0));
  EXPECT_THAT(run_with(1, kMemory), Fails(kOutOfMemory, "bytes free, and 1048576 are needed"));
  EXPECT_THAT(run_with(kMemory * 3 / 4, 1), Completes(0));
}

TEST(Worker, NorDoesItCrowdOutAStreamedRun) {
  constexpr std::uint32_t kMemory = 1 << 20;
  Worker worker(*architectures().front(), {.memory_bytes = kMemory});
  const auto run_with = [&](std::uint32_t argument_bytes, std::uint32_t outer_bytes,
                            std::uint32_t inner_bytes) {
    const std::vector<std::uint8_t> argument(argument_bytes);
    const auto allocate = [&](Orchestration& graph) {
      std::ignore = graph.allocate({DType::kU8, {outer_bytes}});
      const Scope scope = graph.scope();
      std::ignore = graph.allocate({DType::kU8, {inner_bytes}});
    };
    return worker.run(
        RunArgs().in("x", argument), allocate,
        {.seed = 1, .runtime = Runtime::kStreaming, .rings = each_ring({1, kMemory, 1})});
  };
  EXPECT_THAT(run_with(kMemory * 3 / 4, 1, 1), Completes(0));
  EXPECT_THAT(run_with(1, kMemory * 3 / 4, 1), Completes(0));
  EXPECT_THAT(run_with(1, 1, kMemory * 3 / 4), Completes(0));
}

// Every chip, with no option set.
class Defaults : public TargetTest {};
std::vector<Target> default_targets() {
  std::vector<Target> targets;
  for (const Arch* arch : architectures()) targets.push_back({arch, {}});
  return targets;
}
INSTANTIATE_TEST_SUITE_P(On, Defaults, testing::ValuesIn(default_targets()),
                         testing::PrintToStringParamName());

TEST_P(Defaults, RunAnEmptyProgram) {
  EXPECT_THAT(run({}, [](Orchestration&) {}), Completes(0));
}

TEST_P(Defaults, RunAHundredThousandTasksThatAreAllReady) {
  constexpr std::int32_t kTasks = 100'000;
  std::vector<std::int32_t> numbers(kTasks);
  const auto report = run(RunArgs().out("numbers", numbers), [&](Orchestration& graph) {
    const Tensor all = graph.tensor("numbers");
    for (std::int32_t i = 0; i < kTasks; ++i) {
      graph.submit(kernels_.fill, TaskArgs().add_output(all.select(0, i)).add_scalar(i));
    }
  });
  ASSERT_THAT(report, Completes(kTasks));
  EXPECT_TRUE(worker_.last_build()->image.edges.empty());
  for (std::int32_t i = 0; i < kTasks; ++i) ASSERT_EQ(numbers[i], i);
}

TEST_P(Defaults, RunAFanInOfFiveThousandInferredOrNamed) {
  constexpr std::int32_t kProducers = 5000;
  std::vector<std::int32_t> parts(kProducers);
  std::int32_t inferred_sum = 0;
  std::int32_t named_sum = 0;
  const KernelId produce = kernel("produce", [&](const KernelContext& task) {
    const auto index = task.scalar<std::int32_t>(0);
    parts[index] = index + 1;
    task.output<std::int32_t>(0)[0] = index + 1;
  });
  const KernelId sum_tensor = kernel("sum_tensor", [&](const KernelContext& task) {
    const auto all = task.input<std::int32_t>(0);
    inferred_sum = std::reduce(all.data(), all.data() + all.size());
  });
  const KernelId sum_parts = kernel("sum_parts", [&](const KernelContext&) {
    named_sum = std::reduce(parts.begin(), parts.end());
  });
  const auto report = run({}, [&](Orchestration& graph) {
    const Tensor all = graph.allocate({DType::kI32, {kProducers}});
    TaskArgs after_all;
    for (std::int32_t i = 0; i < kProducers; ++i) {
      after_all.after(
          graph.submit(produce, TaskArgs().add_output(all.select(0, i)).add_scalar(i)).id());
    }
    graph.submit(sum_tensor, TaskArgs().add_input(all));
    graph.submit(sum_parts, after_all);
  });
  EXPECT_THAT(report, Completes(kProducers + 2));
  EXPECT_EQ(inferred_sum, 12'502'500);
  EXPECT_EQ(named_sum, 12'502'500);
}

TEST_P(Defaults, RefuseAnUnknownKernelId) {
  const auto submit = [&](KernelId id) {
    return run({}, [&](Orchestration& graph) { graph.submit(id, TaskArgs()); });
  };
  const std::uint32_t next = size32(worker_.kernels());
  // Another worker's id is in range here, and must not run whichever kernel has its position.
  Worker other;
  EXPECT_THAT(
      submit(
          other.register_kernel("stranger", CoreType::kAiv, [](const KernelContext&) {}).value()),
      Fails(kInvalidProgram, "is unknown"));
  EXPECT_THAT(submit(KernelId{next}),
              Fails(kInvalidProgram, "kernel id " + std::to_string(next) + " is unknown; use an"));
  EXPECT_THAT(submit(KernelId::kNone), Fails(kInvalidProgram, "is unknown"));
  EXPECT_EQ(worker_.last_build(), nullptr);
  EXPECT_THAT(submit(kernels_.noop), Completes(1));
}

class Kernels : public TargetTest {
 protected:
  // Runs `body` on an input, an output and an inout of f32[2, 3], and the scalars -1 and 2.5.
  Result<RunReport> call(const KernelFunction& body) {
    const KernelId id = kernel(std::to_string(worker_.kernels().size()), body);
    return run(RunArgs().in("x", x_, Shape(3, 2)), [&](Orchestration& graph) {
      graph.submit(id, TaskArgs()
                           .add_input(graph.tensor("x").transpose())
                           .add_output(NewTensor{DType::kF32, {2, 3}})
                           .add_inout(graph.allocate({DType::kF32, {2, 3}, "sum", 7}))
                           .add_scalar(-1, 2.5));
    });
  }

  std::vector<float> x_{0, 1, 2, 3, 4, 5};
};
LOCKSTEP_SUITE_ON_ALL_TARGETS(Kernels);

TEST_P(Kernels, SeeTheirViewsAndScalars) {
  std::vector<float> seen;
  const auto report = call([&](const KernelContext& task) {
    const auto x = task.input<float>(0);
    seen = {x[1],
            x(1, 2),
            task.input<float>(2)[5],
            task.output<float>(2).readable()[0],
            task.scalar<float>(0),
            task.scalar<float>(1)};
  });
  EXPECT_THAT(report, Completes(1));
  EXPECT_THAT(seen, testing::ElementsAre(2, 5, 7, 7, -1, 2.5));
}

TEST_P(Kernels, CannotUseAnArgumentAgainstItsTag) {
  using Task = const KernelContext&;
  for (const auto& [body, phrase] : std::vector<std::pair<KernelFunction, const char*>>{
           {[](Task task) { std::ignore = task.output<float>(0); },
            "it uses tensor 0 as its output, but the task added it with add_input; use add_output"},
           {[](Task task) { std::ignore = task.input<float>(1); }, "add_output; use add_input"},
           {[](Task task) { std::ignore = task.inout<float>(0); }, "add_input; use add_inout"},
           {[](Task task) { std::ignore = task.inout<float>(1); }, "add_output; use add_inout"},
           {[](Task task) { std::ignore = task.input<float>(3); }, "tensor 3, but the task has 3"},
           {[](Task task) { std::ignore = task.input<int>(0); },
            "as i32, but the tensor is f32[2, 3]"},
           {[](Task task) { std::ignore = task.scalar<int>(2); }, "scalar 2, but the task has 2"},
           {[](Task task) { std::ignore = task.scalar<unsigned>(0); }, "cannot hold -1"},
           {[](Task task) { std::ignore = task.scalar<int>(1); }, "cannot hold 2.5"},
       }) {
    EXPECT_THAT(call(body), Fails(kInvalidProgram, phrase));
  }
}

TEST_P(Kernels, CannotReenterTheirWorker) {
  const auto report = call([&](const KernelContext&) {
    const auto busy = Fails(kInvalidState, "in the middle of a run");
    EXPECT_THAT(run({}, [](Orchestration&) {}), busy);
    EXPECT_THAT(worker_.malloc(4), busy);
  });
  EXPECT_THAT(report, Completes(1));
}

}  // namespace
}  // namespace lockstep
