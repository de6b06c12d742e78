#include "conformance/scenes/stamps.h"

namespace lockstep::conformance {
namespace {

// Elements of a line.
constexpr std::size_t kArrived = 1;
constexpr std::size_t kMet = 2;

std::size_t own_head(const KernelContext& task) {
  return kLineElements * (task.scalar<std::size_t>(0) + std::size_t{kLanes} * task.block_index() +
                          static_cast<std::size_t>(task.lane()));
}

void stamp_kernel(const KernelContext& task) {
  task.inout<float>(0)[own_head(task)] = static_cast<float>(task.block_index());
}

void stamp_and_meet_kernel(const KernelContext& task) {
  const auto lines = task.inout<float>(0);
  const auto base = task.scalar<std::size_t>(0);
  stamp_kernel(task);
  lines[own_head(task) + kArrived] = 1;
  task.barrier();
  float met = 0;
  for (std::uint32_t line = 0; line < task.block_count() * kLanes; ++line) {
    met += lines[(base + line) * kLineElements + kArrived];
  }
  lines[own_head(task) + kMet] = met;
}

}  // namespace

void Stamps::submit(Submitter& graph, const Tensor& lines, const Stamping& launch) const {
  const KernelId kernel = launch.together ? together : alone;
  TaskArgs args;
  args.add_inout(lines).add_scalar(launch.base).blocks(launch.blocks).sync_start(launch.together);
  graph.submit({kernel, kernel, kernel}, args);
}

Stamps register_stamps(SceneRun& run) {
  return {run.kernel("stamp", CoreType::kAny, stamp_kernel),
          run.kernel({.name = "stamp_and_meet",
                      .core = CoreType::kAny,
                      .function = stamp_and_meet_kernel,
                      .waits_for_peers = true})};
}

void add_stamped(SceneRun& run, std::string name, std::uint32_t lines,
                 std::span<const Stamping> launches) {
  const std::vector<float> zeros(lines * kLineElements);
  std::vector<float> expected = zeros;
  for (const auto& [blocks, base, together] : launches) {
    for (std::uint32_t line = 0; line < blocks * kLanes; ++line) {
      const std::size_t head = (base + line) * kLineElements;
      const std::uint32_t block = line / kLanes;
      expected[head] = static_cast<float>(block);
      if (!together) continue;
      expected[head + kArrived] = 1;
      expected[head + kMet] = static_cast<float>(blocks * kLanes);
    }
  }
  run.add(std::move(name), Direction::kInOut, zeros, {expected});
}

}  // namespace lockstep::conformance
