#include <iostream>
#include <vector>

#include "runtime/worker/worker.h"

using namespace lockstep;  // NOLINT(google-build-using-namespace)

void add(const KernelContext& task) {
  const auto a = task.input<float>(0);
  const auto b = task.input<float>(1);
  const auto sum = task.output<float>(2);
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] = a[i] + b[i];
}

int main() {
  Worker worker;
  const KernelId adder = worker.register_kernel("add", CoreType::kAiv, add).value();
  const std::vector<float> x{1, 2, 3, 4};
  std::vector<float> y(4);

  // y = 2x + x transposed. The second task waits for the first, because it reads `twice`.
  const auto orchestrate = [&](Orchestration& graph) {
    const Tensor in = graph.tensor("x");
    const Tensor twice = graph.allocate({DType::kF32, {2, 2}});
    graph.submit(adder, TaskArgs().add_input(in, in).add_output(twice));
    graph.submit(adder, TaskArgs().add_input(twice, in.transpose()).add_output(graph.tensor("y")));
  };
  const auto report = worker.run(RunArgs().in("x", x, {2, 2}).out("y", y, {2, 2}), orchestrate);
  if (!report) std::cerr << to_string(report.error()) << '\n';
  for (const float value : y) std::cout << value << ' ';  // 3 7 8 12
  return report ? 0 : 1;
}
