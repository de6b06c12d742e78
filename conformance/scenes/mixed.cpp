#include <functional>

#include "conformance/scenes/catalog.h"
#include "conformance/scenes/host_math.h"
#include "conformance/scenes/kernels.h"

namespace lockstep::conformance {
namespace {

constexpr std::size_t kSide = 128;
constexpr std::size_t kMixedElements = kSide * kSide;

// What one lane computes: the names of its two inputs, and its result.
struct Work {
  const char* left;
  const char* right;
  std::vector<float> result;
};

struct MixedTask {
  std::string name;
  MixKernels kernels;
  // In argument order, three tensors each.
  std::vector<const Work*> works;

  [[nodiscard]] std::string output(const Work& work) const {
    return name + "_" + work.left + work.right;
  }
};

void submit(Orchestration& graph, const MixedTask& task, std::uint32_t iteration) {
  const auto matrix = [&](std::string_view name, std::int64_t index) {
    constexpr std::int64_t kLength = kMixedElements;
    return graph.tensor(name)
        .slice(0, index * kLength, (index + 1) * kLength)
        .reshape({kSide, kSide});
  };
  TaskArgs args;
  for (const Work* work : task.works) {
    args.add_input(matrix(work->left, 0), matrix(work->right, 0));
    args.add_output(matrix(task.output(*work), iteration));
  }
  graph.submit(task.kernels, args.name(task.name));
}

}  // namespace

Result<SceneResult> mixed(SceneRun& run, MixedCase setting) {
  Random random(2);
  const auto input = [&](const char* name) {
    std::vector<float> values = normal_values(random, kMixedElements, setting.mean, 0.01F);
    run.in(name, values);
    return values;
  };
  const auto a = input("A");
  const auto b = input("B");
  const auto d = input("D");
  const auto e = input("E");
  const auto g = input("G");
  const auto h = input("H");
  Work product{"A", "B", std::vector<float>(kMixedElements)};
  add_product(a, b, kSide, product.result);
  const Work sum{"D", "E", pairwise(d, e, std::plus())};
  const Work scaled{"G", "H", pairwise(g, h, std::multiplies())};

  const auto on_aiv = [&](const std::string& name, auto operation, std::size_t first) {
    return run.kernel(name + "_at_" + std::to_string(first), CoreType::kAiv,
                      pairwise_kernel(operation, first));
  };
  const KernelId multiply = run.kernel("matmul", CoreType::kAic, matmul_kernel<float>);
  const KernelId add_at_0 = on_aiv("add", std::plus(), 0);
  const KernelId add_at_3 = on_aiv("add", std::plus(), 3);
  const KernelId mul_at_3 = on_aiv("mul", std::multiplies(), 3);
  const KernelId mul_at_6 = on_aiv("mul", std::multiplies(), 6);
  const std::vector<MixedTask> tasks{
      {"cluster", {.aic = multiply, .aiv0 = add_at_3, .aiv1 = mul_at_6}, {&product, &sum, &scaled}},
      {"aic", {.aic = multiply}, {&product}},
      {"aiv", {.aiv0 = add_at_0}, {&sum}},
      {"aivs", {.aiv0 = add_at_0, .aiv1 = mul_at_3}, {&sum, &scaled}},
      {"aic_aiv", {.aic = multiply, .aiv0 = add_at_3}, {&product, &sum}},
  };
  for (const MixedTask& task : tasks) {
    for (const Work* work : task.works) {
      run.out(task.output(*work), {repeated(work->result, setting.iterations), 1e-3});
    }
  }

  return run.expect_tasks(5 * setting.iterations, [&](Orchestration& graph) {
    for (std::uint32_t iteration = 0; iteration < setting.iterations; ++iteration) {
      const Scope scope = graph.scope();
      for (const MixedTask& task : tasks) submit(graph, task, iteration);
    }
  });
}

}  // namespace lockstep::conformance
