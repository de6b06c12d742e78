#include "runtime/worker/worker.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vector>

namespace lockstep {
namespace {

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

}  // namespace
}  // namespace lockstep
