#include <cmath>

#include "conformance/scenes/catalog.h"
#include "conformance/scenes/kernels.h"

namespace lockstep::conformance {
namespace {

constexpr std::size_t kSide = 128;
constexpr std::size_t kElements = kSide * kSide;
constexpr Shape kMatrix{kSide, kSide};

void sqrt_of_log_kernel(const KernelContext& task) {
  const auto source = task.input<Half>(0);
  const auto result = task.output<Half>(1);
  for (std::size_t i = 0; i < result.size(); ++i) {
    result[i] = Half::from(std::sqrt(std::log(source[i].to_float())));
  }
}

}  // namespace

Result<SceneResult> matmul(SceneRun& run) {
  const KernelId sqrt_of_log = run.kernel("sqrt_of_log", CoreType::kAiv, sqrt_of_log_kernel);
  const KernelId multiply = run.kernel("matmul_f16", CoreType::kAic, matmul_kernel<Half>);
  const KernelId exp_of_sum =
      run.kernel("exp_of_sum", CoreType::kAiv,
                 pairwise_kernel([](float p, float q) { return std::exp(p + q); }));
  const std::vector weights(kElements, Half::from(1.0F / 256));
  run.in("A", std::vector(kElements, Half::from(std::exp(4.0F))));
  run.in("W1", weights);
  run.in("W2", weights);
  run.out("F", {std::vector(kElements, std::exp(2.0F)), 1e-2});

  return run.expect_tasks(4, [&](Orchestration& graph) {
    const auto matrix = [&](std::string_view name) { return graph.tensor(name).reshape(kMatrix); };
    const auto compute = [&](KernelId kernel, DType dtype, const auto&... inputs) {
      const NewTensor result{dtype, kMatrix};
      return graph.submit(kernel, TaskArgs().add_input(inputs...).add_output(result)).output();
    };
    const Tensor b = compute(sqrt_of_log, DType::kF16, matrix("A"));
    const Tensor p = compute(multiply, DType::kF32, b, matrix("W1"));
    const Tensor q = compute(multiply, DType::kF32, b, matrix("W2"));
    graph.submit(exp_of_sum, TaskArgs().add_input(p, q).add_output(matrix("F")));
  });
}

}  // namespace lockstep::conformance
