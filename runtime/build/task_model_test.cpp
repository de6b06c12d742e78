// Opt-outs, reductions, dummies, allocations, predicates and element access.
#include <cmath>
#include <limits>

#include "runtime/base/checksum.h"
#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using enum ErrorCode;
using testing::ElementsAre;
using testing::IsEmpty;

class Ordering : public BuildTest {
 protected:
  using Producers = std::vector<std::uint32_t>;

  // The direct producers of each task.
  std::vector<Producers> edges(const std::function<void(Orchestration&, const Tensor&)>& submit) {
    const auto built =
        builder_.build(args_, [&](Orchestration& graph) { submit(graph, graph.tensor(0)); });
    EXPECT_THAT(built, Succeeds());
    std::vector<Producers> all;
    const Image image = built.value()->image.view();
    for (const TaskRecord& task : image.tasks) {
      Producers& producers =
          all.emplace_back(image.producers_of(task).begin(), image.producers_of(task).end());
      std::ranges::sort(producers);
    }
    return all;
  }

  RunArgs args_ = RunArgs().add(declared("x", Direction::kInOut, {8}));
};

TEST_F(Ordering, AManualScopeInfersNothingButIsWaitedFor) {
  EXPECT_THAT(edges([&](Orchestration& graph, const Tensor& x) {
                graph.submit(kernels_.noop, TaskArgs().add_inout(x));
                {
                  const Scope manual = graph.manual_scope();
                  const TaskId first =
                      graph.submit(kernels_.noop, TaskArgs().add_inout(x.slice(0, 0, 4))).id();
                  graph.submit(kernels_.noop, TaskArgs().add_inout(x.slice(0, 0, 4)).after(first));
                  graph.submit(kernels_.noop, TaskArgs().add_input(x.slice(0, 4, 8)));
                }
                graph.submit(kernels_.noop, TaskArgs().add_input(x.slice(0, 2, 6)));
                graph.submit(kernels_.noop, TaskArgs().add_output(x.slice(0, 6, 8)));
              }),
              ElementsAre(IsEmpty(), IsEmpty(), ElementsAre(1), IsEmpty(), ElementsAre(0, 1, 2),
                          ElementsAre(0, 3)));
}

TEST_F(Ordering, NoDepWaitsOnlyForTheCreator) {
  EXPECT_THAT(edges([&](Orchestration& graph, const Tensor& x) {
                const Tensor made =
                    graph.submit(kernels_.noop, TaskArgs().add_output(NewTensor{DType::kF32, {4}}))
                        .output();
                graph.submit(kernels_.noop, TaskArgs().add_inout(made, x));
                graph.submit(kernels_.noop,
                             TaskArgs().add_inout(made).no_dep().add_inout(x).no_dep());
                graph.submit(kernels_.noop, TaskArgs().add_input(x));
              }),
              ElementsAre(IsEmpty(), ElementsAre(0), ElementsAre(0), ElementsAre(1, 2)));
}

TEST_F(Ordering, ReductionsWaitForEverythingButEachOther) {
  EXPECT_THAT(
      edges([&](Orchestration& graph, const Tensor& x) {
        graph.submit(kernels_.noop, TaskArgs().add_output(x));
        graph.submit(kernels_.noop, TaskArgs().add_reduction(x));
        graph.submit(kernels_.noop, TaskArgs().add_reduction(x.slice(0, 0, 4)));
        graph.submit(kernels_.noop, TaskArgs().add_input(x.slice(0, 4, 8)));
        graph.submit(kernels_.noop, TaskArgs().add_reduction(x.slice(0, 3, 5)));
      }),
      ElementsAre(IsEmpty(), ElementsAre(0), ElementsAre(0), ElementsAre(0, 1), ElementsAre(0, 3)));
}

TEST_F(Ordering, APredicatesOperandIsARead) {
  EXPECT_THAT(edges([&](Orchestration& graph, const Tensor& x) {
                graph.submit(kernels_.noop, TaskArgs().add_output(x));
                graph.submit(kernels_.noop, TaskArgs().only_if(x.at({3}), Comparison::kLess, 0));
                graph.submit(kernels_.noop, TaskArgs().add_output(x));
              }),
              ElementsAre(IsEmpty(), ElementsAre(0), ElementsAre(0, 1)));
}

TEST_F(Ordering, RefusesMisuse) {
  const auto refused = [&](const std::function<void(Orchestration&, const Tensor&)>& submit) {
    return builder_.build(args_, [&](Orchestration& graph) { submit(graph, graph.tensor(0)); });
  };
  EXPECT_THAT(refused([](Orchestration& graph, const Tensor&) {
                const Scope manual = graph.manual_scope();
                const Scope inner = graph.scope();
              }),
              Fails(kInvalidProgram, "inside a manual one"));
  EXPECT_THAT(refused([](Orchestration& graph, const Tensor&) {
                graph.submit_dummy(TaskArgs().blocks(2));
              }),
              Fails(kInvalidProgram, "only a kernel task has blocks"));
  EXPECT_THAT(refused([](Orchestration& graph, const Tensor& x) {
                graph.submit_allocation(TaskArgs().add_input(x));
              }),
              Fails(kInvalidProgram, "new tensors and nothing else"));
  EXPECT_THAT(refused([&](Orchestration& graph, const Tensor& x) {
                graph.submit(kernels_.noop, TaskArgs().only_if(x, Comparison::kLess, 0));
              }),
              Fails(kInvalidProgram, "exactly one element"));
  EXPECT_THAT(
      refused([&](Orchestration& graph, const Tensor& x) {
        TaskArgs task;
        task.name("a name that is gone by the time of submission " + std::to_string(1));
        task.only_if(x.at({0}), Comparison::kLess, 0).only_if(x.at({1}), Comparison::kLess, 0);
        graph.submit(kernels_.noop, task);
      }),
      Fails(kInvalidProgram, R"(submission 1" (kernel "noop", task_model_test.cpp)"));
  EXPECT_THAT(refused([&](Orchestration& graph, const Tensor& x) {
                graph.submit(kernels_.noop, TaskArgs().add_tensors(x));
              }),
              Fails(kInvalidProgram, "only a graph call"));
}

TEST_F(Ordering, NeitherAPredicatedWriteNorADummyInitialises) {
  for (const bool dummy : {false, true}) {
    const auto built = builder_.build(args_, [&](Orchestration& graph) {
      const Tensor t = graph.allocate({DType::kF32, {2}, "t"});
      if (dummy)
        graph.submit_dummy(TaskArgs().add_output(t));
      else
        graph.submit(kernels_.noop, TaskArgs().add_output(t).only_if(graph.tensor(0).at({0}),
                                                                     Comparison::kNotEqual, 0));
      graph.submit(kernels_.noop, TaskArgs().add_input(t));
    });
    EXPECT_THAT(built, Fails(kUninitializedRead, R"(reads 2 elements of "t")"));
  }
}

bool compares(std::uint64_t bits, DType dtype, Comparison comparison, Scalar constant) {
  return compare_element(bytes_of(bits).data(), dtype, comparison, constant);
}

TEST(Predicates, CompareByValueOnEveryDType) {
  using enum Comparison;
  EXPECT_TRUE(
      compares(~std::uint64_t{0}, DType::kU64, kGreater, std::numeric_limits<std::int64_t>::max()));
  EXPECT_TRUE(compares(~std::uint64_t{0}, DType::kU64, kLess, 0x1p64));
  EXPECT_TRUE(compares((std::uint64_t{1} << 53) + 1, DType::kI64, kGreater, 0x1p53));
  EXPECT_TRUE(compares(0xFF, DType::kI8, kLess, std::uint64_t{0}));
  EXPECT_TRUE(compares(0xFF, DType::kU8, kGreater, -1));
  EXPECT_TRUE(compares(1, DType::kI32, kGreaterOrEqual, 0.5));
  EXPECT_TRUE(compares(2, DType::kBool, kEqual, 1));
  for (const DType dtype : {DType::kF32, DType::kF16, DType::kBf16}) {
    EXPECT_TRUE(compares(encode_element(0.1, dtype).value(), dtype, kEqual, 0.1));
    EXPECT_TRUE(compares(encode_element(-2, dtype).value(), dtype, kLess, -1));
    EXPECT_TRUE(compares(encode_element(-0.0, dtype).value(), dtype, kLessOrEqual, 0));
    EXPECT_TRUE(compares(encode_element(1, dtype).value(), dtype, kLess, 1e300));
    const std::uint64_t nan = encode_element(std::nan(""), dtype).value();
    EXPECT_TRUE(compares(nan, dtype, kNotEqual, 0));
    EXPECT_FALSE(compares(nan, dtype, kLessOrEqual, 0) || compares(nan, dtype, kGreater, 0));
  }
  EXPECT_TRUE(compares(0x7E, DType::kF8E4M3, kEqual, 448));
  EXPECT_TRUE(compares(0x81, DType::kF8E4M3, kEqual, -0x1p-9));
  EXPECT_FALSE(compares(0xFF, DType::kF8E4M3, kLess, 0));
  EXPECT_TRUE(compares(126, DType::kF8E8M0, kEqual, 0.5));
  EXPECT_TRUE(compares(0x0F, DType::kF4E2M1, kEqual, -6));
  EXPECT_TRUE(compares(0xF1, DType::kF4E2M1, kEqual, 0.5));
}

using TaskModel = TargetTest;
LOCKSTEP_SUITE_ON_ALL_TARGETS(TaskModel);

TEST_P(TaskModel, CountsDummiesAndSkippedTasksButNotAllocations) {
  std::vector<std::int32_t> x{0, 0, 0};
  const auto report = run(RunArgs().inout("x", x), [&](Orchestration& graph) {
    const Tensor all = graph.tensor(0);
    const Submitted made =
        graph.submit_allocation(TaskArgs().add_output(NewTensor{DType::kI32, {1}, "", 5}));
    const TaskId dummy = graph.submit_dummy(TaskArgs().after(made.id())).id();
    graph.submit(kernels_.copy,
                 TaskArgs().add_input(made.output()).add_output(all.at({0})).after(dummy));
    for (const int position : {1, 2}) {
      graph.submit(kernels_.fill, TaskArgs()
                                      .add_output(all.at({position}))
                                      .add_scalar(9)
                                      .only_if(all.at({0}), Comparison::kEqual, 4 + position));
    }
  });
  EXPECT_THAT(report, Completes(4));
  EXPECT_EQ(report.value().counters.slots, 5U);
  EXPECT_THAT(x, ElementsAre(5, 9, 0));
}

TEST_P(TaskModel, ReductionsLoseNoAddition) {
  std::vector<float> sums(64, 1);
  const auto report = run(RunArgs().inout("sums", sums), [&](Orchestration& graph) {
    const Tensor ones = graph.allocate({DType::kF32, {64}, "", 1});
    for (int task = 0; task < 500; ++task) {
      graph.submit(kernels_.reduce_add, TaskArgs().add_reduction(graph.tensor(0)).add_input(ones));
    }
  });
  EXPECT_THAT(report, Completes(500));
  EXPECT_THAT(sums, testing::Each(501));
}

TEST_P(TaskModel, TheOrchestrationReadsAndWritesElements) {
  const std::vector<std::int32_t> lengths{1, 2, 3, 4};
  std::vector<std::int32_t> out(3);
  const auto report =
      run(RunArgs().in("lengths", lengths, {2, 2}).out("out", out), [&](Orchestration& graph) {
        const Tensor filled = graph.allocate({DType::kI32, {2}, "", 7});
        graph.set(graph.tensor(1), {0}, graph.get<int>(graph.tensor(0).transpose(), {0, 1}));
        graph.set(filled, {1}, graph.get<int>(graph.tensor(1), {0}) + graph.get<int>(filled, {1}));
        graph.submit(kernels_.copy,
                     TaskArgs().add_input(filled).add_output(graph.tensor(1).slice(0, 1, 3)));
        EXPECT_EQ(graph.get<int>(filled, {1}), 10);
        EXPECT_EQ(graph.vector_core_count(), 2 * GetParam().arch->clusters);
      });
  EXPECT_THAT(report, Completes(1));
  EXPECT_THAT(out, ElementsAre(3, 7, 10));
}

TEST_P(TaskModel, RefusesElementAccessThatATaskIsInTheWayOf) {
  std::vector<std::int32_t> x(4);
  const auto attempt = [&](const std::function<void(Orchestration&, const Tensor&)>& access) {
    return run(RunArgs().inout("x", x), [&](Orchestration& graph) {
      const Tensor all = graph.tensor(0);
      graph.submit(kernels_.copy, TaskArgs().add_input(all.at({0})).add_output(all.at({1})));
      access(graph, all);
    });
  };
  const auto get = [&](int at) {
    return attempt(
        [=](Orchestration& graph, const Tensor& all) { std::ignore = graph.get<int>(all, {at}); });
  };
  const auto set = [&](int at, Scalar value) {
    return attempt([=](Orchestration& graph, const Tensor& all) { graph.set(all, {at}, value); });
  };
  EXPECT_THAT(get(0), Succeeds());
  EXPECT_THAT(get(1), Fails(kHostElementAccess,
                            R"(reads element [1] of "x", which an earlier task writes)"));
  EXPECT_THAT(get(4), Fails(kViewOutOfBounds, "index 4"));
  EXPECT_THAT(set(0, 1), Fails(kHostElementAccess, "which an earlier task uses"));
  EXPECT_THAT(set(2, 1.5), Fails(kInvalidProgram, "not a value of i32"));
  EXPECT_THAT(set(2, 1), Succeeds());
}

TEST_P(TaskModel, AGraphBuiltForOneValueIsNotReplayedOnAnother) {
  const DeviceTensor count{worker_.malloc(4).value(), DType::kI32, {1}};
  const auto store = [&](std::int32_t value) {
    return worker_.copy_to(count.address, bytes_of(value));
  };
  ASSERT_THAT(store(2), Succeeds());
  EXPECT_THAT(run(RunArgs().in("count", count),
                  [&](Orchestration& graph) {
                    for (int left = graph.get<int>(graph.tensor(0), {0}); left > 0; --left)
                      graph.submit_dummy(TaskArgs());
                  }),
              Completes(2));
  EXPECT_THAT(worker_.replay(options_), Completes(2));
  ASSERT_THAT(store(3), Succeeds());
  EXPECT_THAT(worker_.replay(options_),
              Fails(kInvalidArgument, R"(element 0 of "count" being 2, and it is 3)"));
}

}  // namespace
}  // namespace lockstep
