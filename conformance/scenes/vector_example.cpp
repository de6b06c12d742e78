#include <functional>

#include "conformance/scenes/catalog.h"
#include "conformance/scenes/kernels.h"

namespace lockstep::conformance {
namespace {

constexpr std::size_t kVectorElements = 16384;
constexpr NewTensor kVector{DType::kF32, {kVectorElements}};

// What both forms have in common.
struct VectorExample {
  KernelId add;
  KernelId add_scalar;
  KernelId mul;

  VectorExample(SceneRun& run, float f)
      : add(run.kernel("add", CoreType::kAiv, pairwise_kernel(std::plus()))),
        add_scalar(run.kernel("add_scalar", CoreType::kAiv, add_scalar_kernel)),
        mul(run.kernel("mul", CoreType::kAiv, pairwise_kernel(std::multiplies()))) {
    run.in("a", std::vector(kVectorElements, 2.0F));
    run.in("b", std::vector(kVectorElements, 3.0F));
    run.out("f", {std::vector(kVectorElements, f), 1e-5});
  }

  Tensor a_plus_b(Orchestration& graph) const {
    return graph
        .submit(add, TaskArgs().add_input(graph.tensor("a"), graph.tensor("b")).add_output(kVector))
        .output();
  }

  Tensor plus(Orchestration& graph, const Tensor& source, float addend) const {
    return graph
        .submit(add_scalar, TaskArgs().add_input(source).add_output(kVector).add_scalar(addend))
        .output();
  }
};

}  // namespace

Result<SceneResult> vector_example(SceneRun& run) {
  const VectorExample scene(run, 42);
  return run.expect_tasks(4, [&](Orchestration& graph) {
    const Tensor c = scene.a_plus_b(graph);
    const Tensor d = scene.plus(graph, c, 1);
    const Tensor e = scene.plus(graph, c, 2);
    graph.submit(scene.mul, TaskArgs().add_input(d, e).add_output(graph.tensor("f")));
  });
}

Result<SceneResult> vector_example_nested(SceneRun& run) {
  const VectorExample scene(run, 47);
  run.expect_need({need_of(1, {kVector}), need_of(4, {kVector, kVector, kVector})});
  return run.expect_tasks(5, [&](Orchestration& graph) {
    const Tensor c = scene.a_plus_b(graph);
    const Scope inner = graph.scope();
    const Tensor d = scene.plus(graph, c, 1);
    const Tensor e = scene.plus(graph, c, 2);
    const Tensor g =
        graph.submit(scene.mul, TaskArgs().add_input(d, e).add_output(kVector)).output();
    graph.submit(scene.add, TaskArgs().add_input(g, c).add_output(graph.tensor("f")));
  });
}

}  // namespace lockstep::conformance
