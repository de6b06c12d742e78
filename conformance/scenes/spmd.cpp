#include <array>

#include "conformance/scenes/catalog.h"
#include "conformance/scenes/kernels.h"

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

MixKernels on_every_lane(KernelId kernel) { return {kernel, kernel, kernel}; }

void add_zeroed_output(SceneRun& run, const std::vector<float>& expected) {
  run.add("output", Direction::kInOut, std::vector<float>(expected.size()), {expected});
}

}  // namespace

Result<SceneResult> spmd_basic(SceneRun& run) {
  const KernelId report = run.kernel("report_context", CoreType::kAny, report_context_kernel);
  std::vector<float> expected(48);
  for (const std::size_t index : {1, 17, 33, 34}) expected[index] = 1;
  add_zeroed_output(run, expected);
  return run.expect_tasks(1, [&](Orchestration& graph) {
    graph.submit(on_every_lane(report), TaskArgs().add_inout(graph.tensor("output")));
  });
}

Result<SceneResult> spmd_multi_block(SceneRun& run) {
  struct Launch {
    std::uint32_t blocks;
    std::uint32_t base;
  };
  constexpr std::array<Launch, 5> kLaunches{{{2, 0}, {8, 6}, {12, 30}, {24, 66}, {48, 138}}};
  const KernelId stamp = run.kernel("stamp", CoreType::kAny, stamp_kernel);
  std::vector<float> expected(282 * kLineElements);
  for (const auto& [blocks, base] : kLaunches) {
    for (std::uint32_t line = 0; line < blocks * kLanes; ++line) {
      const std::uint32_t block = line / kLanes;
      expected[(base + line) * kLineElements] = static_cast<float>(block);
    }
  }
  add_zeroed_output(run, expected);
  return run.expect_tasks(5, [&](Orchestration& graph) {
    for (const auto& [blocks, base] : kLaunches) {
      graph.submit(on_every_lane(stamp),
                   TaskArgs().add_inout(graph.tensor("output")).add_scalar(base).blocks(blocks));
    }
  });
}

}  // namespace lockstep::conformance
