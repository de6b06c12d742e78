#include "fuzz/seeds/task_model.h"

#include "fuzz/support/devices.h"
#include "fuzz/support/results.h"
#include "runtime/kernel/builtins.h"

namespace lockstep::fuzz {
namespace {

// Each orchestration has these tensors: 0 is IN and 1 INOUT, both u32[4]; 2 is an INOUT i16[96].
using Seed = void (*)(Orchestration&, const Builtins&);

void step(GraphBody& graph, Builtins kernels) {
  const Tensor sum = graph.allocate({DType::kU32, graph.tensor(0).shape()});
  graph.submit(kernels.add_scalar,
               TaskArgs().add_input(graph.tensor(0)).add_output(sum).add_scalar(graph.scalar(0)));
  graph.submit(kernels.accumulate, TaskArgs().add_inout(graph.tensor(1)).add_input(sum));
}

void graph_calls(Orchestration& graph, const Builtins& kernels) {
  for (const int start : {0, 2}) {
    const auto half = [&](int tensor) { return graph.tensor(tensor).slice(0, start, start + 2); };
    graph.submit_graph(GRAPH_KEY("step"), step,
                       TaskArgs().add_tensors(half(0), half(1)).add_scalar(start), kernels);
  }
}

void nested_calls(Orchestration& graph, const Builtins& kernels) {
  const auto outer = [](GraphBody& body, Builtins ids) {
    const Tensor ones = body.allocate({DType::kU32, {4}, "ones", 1});
    body.submit_graph(step, TaskArgs().add_tensors(ones, body.tensor(0)).add_scalar(body.scalar(0)),
                      ids);
  };
  graph.submit_graph(outer, TaskArgs().add_tensors(graph.tensor(1)).add_scalar(7), kernels);
}

void stamp_in_a_graph(Orchestration& graph, const Builtins& kernels) {
  const auto stamp = [](GraphBody& body, KernelId kernel) {
    body.submit(kernel, TaskArgs()
                            .add_inout(body.tensor(0))
                            .add_scalar(body.scalar(0))
                            .blocks(2)
                            .only_if(body.tensor(1), Comparison::kNotEqual, body.scalar(1)));
  };
  graph.submit_graph(
      stamp, TaskArgs().add_tensors(graph.tensor(2), graph.tensor(0).at({3})).add_scalar(0, 5),
      kernels.stamp);
}

void predicates(Orchestration& graph, const Builtins& kernels) {
  for (const Comparison comparison : {Comparison::kEqual, Comparison::kGreater}) {
    graph.submit(kernels.fill, TaskArgs()
                                   .add_output(graph.tensor(1))
                                   .add_scalar(1)
                                   .only_if(graph.tensor(0).at({3}), comparison, 0));
  }
}

void host_elements(Orchestration& graph, const Builtins& kernels) {
  graph.set(graph.tensor(1), {3}, graph.get(graph.tensor(0).at({3})));
  graph.submit(kernels.accumulate,
               TaskArgs().add_inout(graph.tensor(1)).add_input(graph.tensor(0)));
}

void tasks_without_cores(Orchestration& graph, const Builtins& kernels) {
  const Tensor ones =
      graph.submit_allocation(TaskArgs().add_output(NewTensor{DType::kU32, {4}, "ones", 1}))
          .output();
  const TaskId dummy = graph.submit_dummy(TaskArgs().add_input(graph.tensor(1))).id();
  graph.submit(kernels.reduce_add,
               TaskArgs().add_reduction(graph.tensor(1)).add_input(ones).after(dummy).blocks(2));
}

void barrier(Orchestration& graph, const Builtins& kernels) {
  graph.submit(kernels.roll, TaskArgs().add_inout(graph.tensor(1)).blocks(2).sync_start());
}

void mix_sync_start(Orchestration& graph, const Builtins& kernels) {
  graph.submit(MixKernels{.aic = kernels.stamp, .aiv1 = kernels.stamp},
               TaskArgs().add_inout(graph.tensor(2)).add_scalar(0).blocks(2).sync_start());
}

void deferred(Orchestration& graph, const Builtins& kernels) {
  const Tensor counter = graph.tensor(1).at({3});
  graph.submit(kernels.copy_async,
               TaskArgs().add_input(graph.tensor(0)).add_output(graph.tensor(1)).blocks(2));
  graph.submit(kernels.fill, TaskArgs().add_output(counter).add_scalar(2));
  graph.submit(kernels.await, TaskArgs().add_input(counter).add_scalar(2));
}

constexpr auto kSeeds = std::to_array<std::pair<const char*, Seed>>({
    {"graph-calls", graph_calls},
    {"nested-calls", nested_calls},
    {"stamp-in-a-graph", stamp_in_a_graph},
    {"predicates", predicates},
    {"host-elements", host_elements},
    {"tasks-without-cores", tasks_without_cores},
    {"barrier", barrier},
    {"mix-sync-start", mix_sync_start},
    {"deferred", deferred},
});

}  // namespace

std::map<std::string, Packet> task_model_packets() {
  KernelTable table;
  const Builtins kernels = certain(register_builtins(table));
  std::array<std::uint32_t, 4> x{1, 2, 3, 4};
  std::array<std::uint32_t, 4> y{};
  std::array<std::int16_t, 96> lines{};
  const RunArgs args = RunArgs().in("x", x).inout("y", y).inout("lines", lines);
  std::map<std::string, Packet> packets;
  for (const auto& [name, seed] : kSeeds) {
    const auto orchestrate = [&](Orchestration& graph) { seed(graph, kernels); };
    packets[name] = certain(packet_of(args, orchestrate, table));
  }
  return packets;
}

}  // namespace lockstep::fuzz
