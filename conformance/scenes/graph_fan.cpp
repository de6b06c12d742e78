#include <functional>

#include "conformance/scenes/catalog.h"
#include "conformance/scenes/kernels.h"

namespace lockstep::conformance {
namespace {

struct FanKernels {
  KernelId add;
  KernelId add_scalar;
  KernelId mul;
};

enum class Variant : std::uint8_t { kTwoScalars, kFixedX };

Tensor plus(Submitter& graph, FanKernels kernels, const Tensor& source, TaskScalar addend,
            TaskArgs args = {}) {
  const NewTensor sum{DType::kF32, source.shape()};
  return graph.submit(kernels.add_scalar, args.add_input(source).add_output(sum).add_scalar(addend))
      .output();
}

// out = (a + b + x) * (a + b + y)
void fan_body(GraphBody& graph, FanKernels kernels, Variant variant) {
  const bool fixed = variant == Variant::kFixedX;
  const Tensor a = graph.tensor(0);
  const NewTensor sum{DType::kF32, a.shape()};
  const Tensor s =
      graph.submit(kernels.add, TaskArgs().add_input(a, graph.tensor(1)).add_output(sum)).output();
  graph.submit_dummy(TaskArgs().add_inout(s));
  const Tensor u = plus(graph, kernels, s, fixed ? TaskScalar(100) : graph.scalar(0),
                        TaskArgs().allow_early_dispatch());
  const Tensor w = plus(graph, kernels, s, graph.scalar(fixed ? 0 : 1));
  graph.submit(kernels.mul, TaskArgs().add_input(u, w).add_output(graph.tensor(2)));
}

}  // namespace

Result<SceneResult> graph_fan(SceneRun& run, Shape shape) {
  const FanKernels kernels{run.kernel("add", CoreType::kAiv, pairwise_kernel(std::plus())),
                           run.kernel("add_scalar", CoreType::kAiv, add_scalar_kernel),
                           run.kernel("mul", CoreType::kAiv, pairwise_kernel(std::multiplies()))};
  const auto all = [&](float value) { return std::vector(element_count(shape).value(), value); };
  run.add("a", Direction::kIn, all(2), {}, shape);
  run.add("b", Direction::kIn, all(3), {}, shape);
  run.add("out1", Direction::kOut, all(-1), {all(42)}, shape);
  run.add("out2", Direction::kOut, all(-1), {all(945)}, shape);
  // With the first call's scalars frozen in the Definition, it would be 42.
  run.add("out3", Direction::kOut, all(-1), {all(110)}, shape);

  return run.expect({.completed = 4, .records = 2, .hits = 1}, [&](Orchestration& graph) {
    const Tensor seed = plus(graph, kernels, graph.tensor("a"), 0);
    const auto call = [&](std::string_view out, Variant variant, auto... scalars) {
      TaskArgs args;
      args.add_input(seed, graph.tensor("b")).add_output(graph.tensor(out)).add_scalar(scalars...);
      graph.submit_graph(fan_body, args.after(graph.creator_of(seed)), kernels, variant);
    };
    call("out1", Variant::kTwoScalars, 1.0, 2.0, 7.0);
    call("out2", Variant::kFixedX, 4.0);
    call("out3", Variant::kTwoScalars, 5.0, 6.0, 9.0);
  });
}

}  // namespace lockstep::conformance
