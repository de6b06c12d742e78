#include "conformance/scenes/paged/kernels.h"

#include <algorithm>
#include <cmath>

namespace lockstep::conformance::paged {

void softmax_kernel(const KernelContext& task) {
  const auto scores = task.input<float>(0);
  const auto maxima = task.output<float>(1).readable();
  const auto sums = task.output<float>(2).readable();
  const auto weights = task.output<BFloat16>(3).readable();
  const auto scale = task.scalar<float>(0);
  for (std::uint32_t row = 0; row < scores.size(0); ++row) {
    maxima[row] = -INFINITY;
    for (std::uint32_t token = 0; token < scores.size(1); ++token) {
      maxima[row] = std::max(maxima[row], scale * scores(row, token));
    }
    sums[row] = 0;
    for (std::uint32_t token = 0; token < weights.size(1); ++token) {
      const float score = token < scores.size(1) ? scale * scores(row, token) : -INFINITY;
      weights(row, token) = BFloat16::from(std::exp(score - maxima[row]));
      sums[row] += weights(row, token).to_float();
    }
  }
}

void update_kernel(const KernelContext& task) {
  const auto first = task.scalar<bool>(0);
  const auto last = task.scalar<bool>(1);
  const auto state = [&](std::size_t arg) {
    return first ? task.output<float>(arg).readable() : task.inout<float>(arg);
  };
  const auto maxima = state(3);
  const auto sums = state(4);
  const auto values = state(5);
  const auto page_values = task.input<float>(2);
  for (std::uint32_t row = 0; row < values.size(0); ++row) {
    const float page_maximum = task.input<float>(0)[row];
    const float maximum = first ? page_maximum : std::max(maxima[row], page_maximum);
    const float old_share = first ? 0 : std::exp(maxima[row] - maximum);
    const float page_share = std::exp(page_maximum - maximum);
    const auto merge = [&](float& total, float page) {
      total = first ? page : old_share * total + page_share * page;
    };
    maxima[row] = maximum;
    merge(sums[row], task.input<float>(1)[row]);
    for (std::uint32_t column = 0; column < values.size(1); ++column) {
      merge(values(row, column), page_values(row, column));
      if (last) task.output<float>(6)(row, column) = values(row, column) / sums[row];
    }
  }
}

Submitted allocate_state(Orchestration& graph, const NewTensor& weighted) {
  const NewTensor per_row{DType::kF32, {weighted.shape[0]}};
  return graph.submit_allocation(
      TaskArgs().add_output(per_row).add_output(per_row).add_output(weighted));
}

TaskArgs softmax_args(const Tensor& scores, const NewTensor& weights, Scalar scale) {
  const NewTensor per_row{DType::kF32, {weights.shape[0]}};
  return TaskArgs()
      .add_input(scores)
      .add_output(per_row)
      .add_output(per_row)
      .add_output(weights)
      .add_scalar(scale);
}

TaskArgs update_args(const Submitted& softmax, const Tensor& weighted, const Submitted& state,
                     bool first, bool last) {
  TaskArgs args;
  args.add_input(softmax.output(0), softmax.output(1), weighted).add_scalar(first, last);
  for (std::uint32_t part = 0; part < 3; ++part) {
    args.add(state.output(part), first ? Access::kWrite : Access::kReadWrite);
  }
  return args;
}

}  // namespace lockstep::conformance::paged
