#include <array>

#include "conformance/scenes/catalog.h"
#include "conformance/scenes/stamps.h"

namespace lockstep::conformance {
namespace {

// Each lane fills the start of its own line. A vector core adds which of the two it is.
void report_context_kernel(const KernelContext& task) {
  const auto report = task.inout<float>(0);
  const auto lane = static_cast<std::size_t>(task.lane());
  const std::size_t head = lane * kLineElements;
  report[head] = static_cast<float>(task.block_index());
  report[head + 1] = static_cast<float>(task.block_count());
  if (task.lane() != Lane::kAic) report[head + 2] = static_cast<float>(lane - 1);
}

}  // namespace

Result<SceneResult> spmd_basic(SceneRun& run) {
  const KernelId report = run.kernel("report_context", CoreType::kAny, report_context_kernel);
  std::vector<float> expected(48);
  for (const std::size_t index : {1, 17, 33, 34}) expected[index] = 1;
  run.add("output", Direction::kInOut, std::vector<float>(expected.size()), {expected});
  return run.expect_tasks(1, [&](Orchestration& graph) {
    graph.submit({report, report, report}, TaskArgs().add_inout(graph.tensor("output")));
  });
}

Result<SceneResult> spmd_multi_block(SceneRun& run) {
  constexpr std::array<Stamping, 5> kLaunches{{{2, 0}, {8, 6}, {12, 30}, {24, 66}, {48, 138}}};
  const Stamps stamps = register_stamps(run);
  add_stamped(run, "output", 282, kLaunches);
  return run.expect_tasks(5, [&](Orchestration& graph) {
    for (const Stamping& launch : kLaunches) stamps.submit(graph, graph.tensor("output"), launch);
  });
}

}  // namespace lockstep::conformance
