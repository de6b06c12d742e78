// This project's own kernel and program.
#pragma once

#include "runtime/worker/worker.h"

namespace consumer {

inline void running_sum(const lockstep::KernelContext& task) {
  const auto terms = task.input<float>(0);
  const auto sums = task.output<float>(1);
  float sum = 0;
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = sum += terms[i];
}

// y is the running sum of the running sum of x. Both have four elements.
inline void sum_twice(lockstep::Orchestration& graph, lockstep::KernelId kernel) {
  const lockstep::Tensor once = graph.allocate({lockstep::DType::kF32, {4}});
  graph.submit(kernel, lockstep::TaskArgs().add_input(graph.tensor("x")).add_output(once));
  graph.submit(kernel, lockstep::TaskArgs().add_input(once).add_output(graph.tensor("y")));
}

}  // namespace consumer
