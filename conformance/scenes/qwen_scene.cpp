#include "conformance/scenes/qwen_scene.h"

#include "conformance/scenes/catalog.h"

namespace lockstep::conformance {

Result<SceneResult> qwen::run_decode(SceneRun& run, const Size& size, Inputs inputs,
                                     Outputs expected, Layers form) {
  const Kernels kernels =
      register_kernels([&](KernelSpec spec) { return run.kernel(std::move(spec)); });
  for (const RunTensor& tensor : arguments_of(size)) {
    const auto add = [&](auto& values) {
      run.add(tensor.name, tensor.direction, std::move(values), std::move(expected[tensor.name]),
              tensor.shape);
    };
    std::visit(add, inputs.at(tensor.name));
  }
  const bool calls = form == Layers::kAsGraphCalls;
  const std::uint32_t completed = kTasksAroundLayers + size.layers * (calls ? 1 : kLayerTasks);
  const Counts counts{.completed = completed,
                      .slots = completed + kAllocationTasks,
                      .records = calls ? 1U : 0U,
                      .hits = calls ? size.layers - 1 : 0};
  return run.expect(counts,
                    [&](Orchestration& graph) { submit_decode(graph, kernels, size, form); });
}

Result<SceneResult> qwen_decode(SceneRun& run) {
  qwen::Inputs inputs = make_inputs(qwen::kNarrow);
  qwen::Outputs expected = compute_on_host(qwen::kNarrow, inputs);
  return run_decode(run, qwen::kNarrow.size, std::move(inputs), std::move(expected));
}

}  // namespace lockstep::conformance
