#include <array>
#include <cmath>
#include <functional>

#include "conformance/scenes/catalog.h"
#include "conformance/scenes/kernels.h"

namespace lockstep::conformance {
namespace {

constexpr std::size_t kMatmulSide = 128;
constexpr std::size_t kMatmulElements = kMatmulSide * kMatmulSide;
constexpr Shape kMatrix{kMatmulSide, kMatmulSide};

void sqrt_of_log_kernel(const KernelContext& task) {
  const auto source = task.input<Half>(0);
  const auto result = task.output<Half>(1);
  for (std::size_t i = 0; i < result.size(); ++i) {
    result[i] = Half::from(std::sqrt(std::log(source[i].to_float())));
  }
}

struct MatmulKernels {
  KernelId sqrt_of_log;
  KernelId multiply;
  KernelId exp_of_sum;
};

MatmulKernels register_kernels(SceneRun& run) {
  return {run.kernel("sqrt_of_log", CoreType::kAiv, sqrt_of_log_kernel),
          run.kernel("matmul_f16", CoreType::kAic, matmul_kernel<Half>),
          run.kernel("exp_of_sum", CoreType::kAiv,
                     pairwise_kernel([](float p, float q) { return std::exp(p + q); }))};
}

// Returns what they give.
Expected add_inputs(SceneRun& run) {
  const std::vector weights(kMatmulElements, Half::from(1.0F / 256));
  run.in("A", std::vector(kMatmulElements, Half::from(std::exp(4.0F))));
  run.in("W1", weights);
  run.in("W2", weights);
  return {std::vector(kMatmulElements, std::exp(2.0F)), 1e-2};
}

Tensor compute(Submitter& graph, KernelId kernel, DType dtype, const auto&... inputs) {
  const NewTensor result{dtype, kMatrix};
  return graph.submit(kernel, TaskArgs().add_input(inputs...).add_output(result)).output();
}

// The tensors of a run or of a graph call: A, W1, W2 and the output.
template <class Graph>
void submit_exp_of_products(Graph& graph, MatmulKernels kernels) {
  const auto matrix = [&](std::size_t index) { return graph.tensor(index).reshape(kMatrix); };
  const Tensor b = compute(graph, kernels.sqrt_of_log, DType::kF16, matrix(0));
  const Tensor p = compute(graph, kernels.multiply, DType::kF32, b, matrix(1));
  const Tensor q = compute(graph, kernels.multiply, DType::kF32, b, matrix(2));
  graph.submit(kernels.exp_of_sum, TaskArgs().add_input(p, q).add_output(matrix(3)));
}

void sum_of_products_body(GraphBody& graph, KernelId multiply, KernelId add) {
  const auto matrix = [&](std::size_t index) { return graph.tensor(index).reshape(kMatrix); };
  const Tensor p = compute(graph, multiply, DType::kF32, matrix(0), matrix(1));
  const Tensor q = compute(graph, multiply, DType::kF32, matrix(0), matrix(2));
  graph.submit(add, TaskArgs().add_input(p, q).add_output(matrix(3)));
}

// Calls the body on the scene's three inputs, once for each of three outputs.
Result<SceneResult> call_three_times(SceneRun& run, const Expected& each, auto body,
                                     auto... parameters) {
  constexpr std::array kOutputs{"F1", "F2", "F3"};
  for (const char* name : kOutputs) run.out(name, each);
  return run.expect({.completed = 3, .records = 1, .hits = 2}, [&](Orchestration& graph) {
    for (const char* name : kOutputs) {
      TaskArgs args;
      args.add_input(graph.tensor(0), graph.tensor(1), graph.tensor(2));
      graph.submit_graph(GRAPH_KEY("layer"), body, args.add_output(graph.tensor(name)),
                         parameters...);
    }
  });
}

}  // namespace

Result<SceneResult> matmul(SceneRun& run) {
  const MatmulKernels kernels = register_kernels(run);
  run.out("F", add_inputs(run));
  return run.expect_tasks(4, [&](Orchestration& graph) { submit_exp_of_products(graph, kernels); });
}

Result<SceneResult> graph_matmul_f16(SceneRun& run) {
  const MatmulKernels kernels = register_kernels(run);
  return call_three_times(run, add_inputs(run), submit_exp_of_products<GraphBody>, kernels);
}

Result<SceneResult> graph_matmul_f32(SceneRun& run) {
  const KernelId multiply = run.kernel("matmul_f32", CoreType::kAic, matmul_kernel<float>);
  const KernelId add = run.kernel("add", CoreType::kAiv, pairwise_kernel(std::plus()));
  run.in("x", std::vector(kMatmulElements, 0.01F));
  run.in("W1", std::vector(kMatmulElements, 0.02F));
  run.in("W2", std::vector(kMatmulElements, 0.03F));
  return call_three_times(run, {std::vector(kMatmulElements, 0.064F), 1e-3}, sum_of_products_body,
                          multiply, add);
}

}  // namespace lockstep::conformance
