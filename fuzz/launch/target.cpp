#include "fuzz/launch/target.h"

#include "fuzz/launch/session.h"
#include "fuzz/support/devices.h"
#include "fuzz/support/results.h"
#include "runtime/kernel/builtins.h"

namespace lockstep::fuzz {
namespace {

// Through a temporary, so that the packet needs every region of a slot.
void add_twice(GraphBody& body, Builtins kernels) {
  const Tensor twice = body.allocate({DType::kU32, body.tensor(1).shape()});
  body.submit(kernels.add, TaskArgs().add_input(body.tensor(1), body.tensor(1)).add_output(twice));
  body.submit(kernels.accumulate, TaskArgs().add_inout(body.tensor(0)).add_input(twice));
}

}  // namespace

KernelModeTarget::KernelModeTarget() {
  KernelTable table;
  const Builtins kernels = certain(register_builtins(table));
  Elements total{};
  Elements step{};
  const RunArgs args = RunArgs().inout("total", total).in("step", step);
  const auto once = [&](Orchestration& graph) {
    graph.submit(kernels.accumulate,
                 TaskArgs().add_inout(graph.tensor(0)).add_input(graph.tensor(1)));
  };
  const auto twice = [&](Orchestration& graph) {
    graph.submit_graph(add_twice, TaskArgs().add_tensors(graph.tensor(0), graph.tensor(1)),
                       kernels);
  };
  images_ = {certain(packet_of(args, once, table)), certain(packet_of(args, twice, table))};
}

Complaint KernelModeTarget::examine(Input input, Tally* tally) const {
  return LaunchSession(images_, input, tally).run();
}

}  // namespace lockstep::fuzz
