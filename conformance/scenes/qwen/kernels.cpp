#include "conformance/scenes/qwen/kernels.h"

#include <cmath>

#include "conformance/scenes/qwen/attention.h"
#include "conformance/scenes/qwen/size.h"

namespace lockstep::conformance::qwen {
namespace {

// Calls visit(row, column) for this block's share of a matrix's columns.
template <class T, class Visit>
void for_each_own(const KernelContext& task, const View<T>& matrix, const Visit& visit) {
  const std::uint32_t columns = matrix.size(1) / task.block_count();
  const std::uint32_t first = task.block_index() * columns;
  for (std::uint32_t row = 0; row < matrix.size(0); ++row) {
    for (std::uint32_t column = first; column < first + columns; ++column) visit(row, column);
  }
}

// Input, output: bf16 to f32, or back.
void convert(const KernelContext& task) {
  const bool widens = task.call().view(0).layout.dtype == DType::kBf16;
  for (std::size_t i = 0; i < task.call().view(0).elements; ++i) {
    if (widens) {
      task.output<float>(1)[i] = task.input<BFloat16>(0)[i].to_float();
    } else {
      task.output<BFloat16>(1)[i] = BFloat16::from(task.input<float>(0)[i]);
    }
  }
}

void nothing(const KernelContext& /*task*/) {}

// Any number of contiguous outputs.
void zero(const KernelContext& task) {
  for (std::size_t arg = 0; arg < task.call().args.size(); ++arg) {
    const auto sums = task.output<float>(arg);
    std::fill_n(sums.readable().data(), sums.size(), 0.0F);
  }
}

// Output: r of the sum of the inputs that follow.
void inverse_rms(const KernelContext& task) {
  const auto result = task.output<float>(0);
  const std::uint32_t width = task.input<float>(1).size(1);
  for (std::uint32_t row = 0; row < result.size(); ++row) {
    std::vector<float> sums(width);
    for (std::size_t arg = 1; arg < task.call().args.size(); ++arg) {
      const auto term = task.input<float>(arg);
      for (std::uint32_t column = 0; column < width; ++column) sums[column] += term(row, column);
    }
    result[row] = inverse_rms_of(sums);
  }
}

// Inputs [m, k] and [k, n] with contiguous rows, and a reduction [m, n]. Scalars: a part's depth
// and width, and the first part. Each block adds one part; they are numbered down k, then across n.
void product(const KernelContext& task) {
  const auto left = task.input<BFloat16>(0);
  const auto right = task.input<BFloat16>(1);
  const auto sums = task.reduction<float>(2);
  const auto depth = task.scalar<std::size_t>(0);
  const auto width = task.scalar<std::size_t>(1);
  const std::size_t part = task.scalar<std::size_t>(2) + task.block_index();
  const std::size_t splits = right.size(0) / depth;
  const std::size_t first_k = part % splits * depth;
  const std::size_t first_column = part / splits * width;

  std::vector<float> partial(left.size(0) * width);
  std::vector<float> weights(width);
  for (std::size_t k = first_k; k < first_k + depth; ++k) {
    const BFloat16* stored = &right(k, first_column);
    std::transform(stored, stored + width, weights.begin(),
                   [](BFloat16 weight) { return weight.to_float(); });
    float* sum = partial.data();
    for (std::uint32_t row = 0; row < left.size(0); ++row) {
      const float factor = left(row, k).to_float();
      for (const float weight : weights) *sum++ += factor * weight;
    }
  }
  for (std::size_t i = 0; i < partial.size(); ++i) {
    sums.add(i / width * sums.size(1) + first_column + i % width, partial[i]);
  }
}

// Inputs: two terms and a gain. Outputs: their sum, and that times the gain in bf16.
void residual(const KernelContext& task) {
  const auto stream = task.input<float>(0);
  const auto branch = task.input<float>(1);
  const auto gain = task.input<float>(2);
  const auto sum = task.output<float>(3).readable();
  const auto gained = task.output<BFloat16>(4);
  for_each_own(task, sum, [&](std::uint32_t row, std::uint32_t column) {
    sum(row, column) = stream(row, column) + branch(row, column);
    gained(row, column) = BFloat16::from(sum(row, column) * gain[column]);
  });
}

// Inputs: x and a gain. Output: their product in bf16.
void apply_gain(const KernelContext& task) {
  const auto x = task.input<float>(0);
  const auto gain = task.input<float>(1);
  const auto gained = task.output<BFloat16>(2);
  for_each_own(task, x, [&](std::uint32_t row, std::uint32_t column) {
    gained(row, column) = BFloat16::from(x(row, column) * gain[column]);
  });
}

// Inputs: the gate and up products, and r(h). Output: silu(gate) * up.
void activation(const KernelContext& task) {
  const auto gate = task.input<float>(0);
  const auto up = task.input<float>(1);
  const auto scale = task.input<float>(2);
  const auto result = task.output<BFloat16>(3);
  for_each_own(task, result.readable(), [&](std::uint32_t row, std::uint32_t column) {
    const float g = gate(row, column) * scale[row];
    result(row, column) = BFloat16::from(g / (1 + std::exp(-g)) * up(row, column) * scale[row]);
  });
}

}  // namespace

Kernels register_kernels(const std::function<KernelId(KernelSpec)>& add) {
  const auto on_aiv = [&](const char* name, KernelFunction function) {
    return add({name, CoreType::kAiv, std::move(function)});
  };
  return {.convert = on_aiv("convert", convert),
          .nothing = on_aiv("nothing", nothing),
          .zero = on_aiv("zero", zero),
          .inverse_rms = on_aiv("inverse_rms", inverse_rms),
          .product = add({"product", CoreType::kAic, product}),
          .residual = on_aiv("residual", residual),
          .apply_gain = on_aiv("apply_gain", apply_gain),
          .activation = on_aiv("activation", activation),
          .plan = on_aiv("plan", plan_kernel),
          .attention = add({.name = "attention",
                            .core = CoreType::kAny,
                            .function = attention_kernel,
                            .waits_for_peers = true})};
}

}  // namespace lockstep::conformance::qwen
