// Scenes about tasks that run no kernel: predicated ones and dummies.
#include "conformance/scenes/catalog.h"

namespace lockstep::conformance {
namespace {

// Kernels touch only the first element of a tensor.
constexpr std::size_t kControlElements = 16;
constexpr float kAnswer = 42;

template <class T>
void set_kernel(const KernelContext& task) {
  task.inout<T>(0)[0] = task.scalar<T>(0);
}

void copy_kernel(const KernelContext& task) { task.inout<float>(1)[0] = task.input<float>(0)[0]; }

template <class T>
void add_tensor(SceneRun& run, std::string name, T first) {
  run.add(std::move(name), Direction::kInOut, std::vector<T>(kControlElements, -1),
          {.values = {static_cast<float>(first)}, .positions = {0}});
}

// A value is set in X and then copied to Y.
class Relay {
 public:
  Relay(SceneRun& run, float expected)
      : set_(run.kernel("set", CoreType::kAic, set_kernel<float>)),
        copy_(run.kernel("copy", CoreType::kAic, copy_kernel)) {
    add_tensor(run, "X", expected);
    add_tensor(run, "Y", expected);
  }

  TaskId set(Orchestration& graph, std::string_view name, float value, TaskArgs args = {}) const {
    return graph.submit(set_, args.add_inout(graph.tensor(name)).add_scalar(value)).id();
  }
  void copy(Orchestration& graph, TaskArgs args = {}) const {
    graph.submit(copy_, args.add_input(graph.tensor("X")).add_inout(graph.tensor("Y")));
  }

 private:
  KernelId set_;
  KernelId copy_;
};

}  // namespace

Result<SceneResult> predicated_dispatch(SceneRun& run, std::int32_t gate) {
  constexpr float kOverride = 999;
  const Relay relay(run, gate > 0 ? kOverride : kAnswer);
  const KernelId set_gate = run.kernel("set_gate", CoreType::kAic, set_kernel<std::int32_t>);
  add_tensor(run, "gate", gate);
  run.scalar(gate);
  return run.expect_tasks(4, [&](Orchestration& graph) {
    const Tensor operand = graph.tensor("gate");
    const TaskId gate_set =
        graph.submit(set_gate, TaskArgs().add_inout(operand).add_scalar(graph.scalar(0))).id();
    relay.set(graph, "X", kAnswer);
    relay.set(graph, "X", kOverride,
              TaskArgs().after(gate_set).only_if(operand.at({0}), Comparison::kGreater, 0));
    relay.copy(graph);
  });
}

Result<SceneResult> dummy_chain(SceneRun& run, std::uint32_t dummies) {
  const Relay relay(run, kAnswer);
  return run.expect_tasks(dummies + 2, [&](Orchestration& graph) {
    relay.set(graph, "X", kAnswer);
    for (std::uint32_t made = 0; made < dummies; ++made) {
      graph.submit_dummy(TaskArgs().add_inout(graph.tensor("X")));
    }
    relay.copy(graph);
  });
}

// These two use a manual scope, or inference would order the copy whatever the dummies did.
Result<SceneResult> dummy_barrier(SceneRun& run) {
  const Relay relay(run, kAnswer);
  add_tensor(run, "W", kAnswer);
  return run.expect_tasks(4, [&](Orchestration& graph) {
    const Scope manual = graph.manual_scope();
    const TaskId x_set = relay.set(graph, "X", kAnswer);
    const TaskId w_set = relay.set(graph, "W", kAnswer);
    const TaskId both_set = graph.submit_dummy(TaskArgs().after(x_set).after(w_set)).id();
    relay.copy(graph, TaskArgs().after(both_set));
  });
}

Result<SceneResult> dummy_dense(SceneRun& run) {
  constexpr std::uint32_t kDummies = 18;
  const Relay relay(run, kAnswer);
  return run.expect_tasks(kDummies + 2, [&](Orchestration& graph) {
    const Scope manual = graph.manual_scope();
    const TaskId x_set = relay.set(graph, "X", kAnswer);
    TaskArgs after_all;
    for (std::uint32_t made = 0; made < kDummies; ++made) {
      after_all.after(graph.submit_dummy(TaskArgs().after(x_set)).id());
    }
    relay.copy(graph, after_all);
  });
}

}  // namespace lockstep::conformance
