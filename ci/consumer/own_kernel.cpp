// Registers a kernel and runs a program, with the runtime alone.
#include <iostream>
#include <vector>

#include "running_sum.h"

int main() {
  lockstep::Worker worker;
  const lockstep::KernelId kernel =
      worker.register_kernel("running_sum", lockstep::CoreType::kAiv, consumer::running_sum)
          .value();
  const std::vector<float> x{1, 2, 3, 4};
  std::vector<float> y(4);
  const auto report =
      worker.run(lockstep::RunArgs().in("x", x, {4}).out("y", y, {4}),
                 [&](lockstep::Orchestration& graph) { consumer::sum_twice(graph, kernel); });
  if (!report) {
    std::cerr << to_string(report.error()) << '\n';
    return 1;
  }
  for (const float value : y) std::cout << value << ' ';
  std::cout << '\n';
}
