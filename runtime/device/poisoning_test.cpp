// Under ASan, device arenas are poisoned outside what is live.
#include "runtime/base/sanitizers.h"
#include "runtime/testing/support.h"

#if LOCKSTEP_ASAN

namespace lockstep {
namespace {

class Poisoning : public TargetTest {};
LOCKSTEP_SUITE_ON_ALL_TARGETS(Poisoning);

TEST_P(Poisoning, OnlyLiveTensorsCanBeTouched) {
  const float* scratch = nullptr;
  const KernelId probe = kernel("probe", [&](const KernelContext& task) {
    const View<const float> view = task.input<float>(0);
    EXPECT_FALSE(__asan_address_is_poisoned(&view[view.size() - 1]));
    EXPECT_TRUE(__asan_address_is_poisoned(view.data() + view.size()));
    if (task.scalar<int>(0) == 1) scratch = view.data();
    if (task.scalar<int>(0) == 2) EXPECT_TRUE(__asan_address_is_poisoned(scratch));
  });
  const auto body = [](GraphBody& graph, KernelId kernel) {
    graph.submit(kernel,
                 TaskArgs().add_input(graph.allocate({DType::kF32, {5}, "", 0})).add_scalar(1));
  };
  const std::vector<float> input(3);
  for (const Runtime runtime : {Runtime::kHostBuilt, Runtime::kStreaming}) {
    options_.runtime = runtime;
    EXPECT_THAT(run(RunArgs().in("a", input).in("b", input),
                    [&](Orchestration& graph) {
                      graph.submit(probe, TaskArgs().add_input(graph.tensor(0)).add_scalar(0));
                      const Tensor temporary = graph.allocate({DType::kF32, {7}, "", 0});
                      const Submitted call = graph.submit_graph(body, TaskArgs(), probe);
                      graph.submit(probe,
                                   TaskArgs().add_input(temporary).add_scalar(2).after(call.id()));
                    }),
                Completes(3));
  }
}

}  // namespace
}  // namespace lockstep

#endif
