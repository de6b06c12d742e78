// Scenes sized by the core counts. Orchestrations ask the runtime for those, while expected results
// take them from the chip's traits.
#include <algorithm>
#include <array>

#include "conformance/scenes/catalog.h"
#include "conformance/scenes/stamps.h"

namespace lockstep::conformance {
namespace {

Stamping whole_device(std::uint32_t clusters) { return {.blocks = clusters, .together = true}; }

void add_stamped_by_whole_device(SceneRun& run, std::string name) {
  const Stamping launch = whole_device(run.arch().clusters);
  add_stamped(run, std::move(name), launch.blocks * kLanes, std::span(&launch, 1));
}

// Adds an i32 tensor for the orchestration to fill.
void add_report(SceneRun& run, std::string name, std::span<const std::uint32_t> expected) {
  run.add(std::move(name), Direction::kInOut, std::vector<std::int32_t>(expected.size()),
          {{expected.begin(), expected.end()}});
}

void report(Orchestration& graph, std::string_view name, std::span<const std::uint32_t> values) {
  for (std::size_t index = 0; index < values.size(); ++index) {
    graph.set(graph.tensor(name), {index}, values[index]);
  }
}

struct Share {
  // Of the device.
  std::uint32_t twelfths;
  bool together;
};

// Their lines lie back to back.
std::vector<Stamping> launches_of(std::span<const Share> shares, std::uint32_t clusters) {
  std::vector<Stamping> launches;
  std::uint32_t base = 0;
  for (const auto& [twelfths, together] : shares) {
    launches.push_back({std::max(1U, clusters * twelfths / 12), base, together});
    base += launches.back().blocks * kLanes;
  }
  return launches;
}

std::vector<std::uint32_t> widths_and_bases(std::span<const Stamping> launches) {
  std::vector<std::uint32_t> pairs;
  for (const Stamping& launch : launches) pairs.insert(pairs.end(), {launch.blocks, launch.base});
  return pairs;
}

// Chained tasks all name the whole output, and the others just their own lines.
Result<SceneResult> launch_shares(SceneRun& run, std::span<const Share> shares, bool chained) {
  const Stamps stamps = register_stamps(run);
  const std::vector<Stamping> expected = launches_of(shares, run.arch().clusters);
  add_stamped(run, "output", expected.back().base + expected.back().blocks * kLanes, expected);
  add_report(run, "launches", widths_and_bases(expected));
  return run.expect_tasks(size32(shares), [&](Orchestration& graph) {
    const std::vector<Stamping> launches = launches_of(shares, graph.cluster_count());
    report(graph, "launches", widths_and_bases(launches));
    for (Stamping launch : launches) {
      Tensor lines = graph.tensor("output");
      if (!chained) {
        const auto first = static_cast<std::int64_t>(std::exchange(launch.base, 0) * kLineElements);
        lines = lines.view({launch.blocks * kLanes * kLineElements}, {first});
      }
      stamps.submit(graph, lines, launch);
    }
  });
}

void whole_device_body(GraphBody& graph, Stamps stamps) {
  stamps.submit(graph, graph.tensor(0), whole_device(graph.cluster_count()));
}

}  // namespace

Result<SceneResult> core_counts(SceneRun& run) {
  const Stamps stamps = register_stamps(run);
  add_stamped_by_whole_device(run, "blocks");
  add_report(run, "shape", std::array{run.arch().clusters, 2 * run.arch().clusters});
  return run.expect_tasks(1, [&](Orchestration& graph) {
    report(graph, "shape", std::array{graph.cluster_count(), graph.vector_core_count()});
    stamps.submit(graph, graph.tensor("blocks"), whole_device(graph.cluster_count()));
  });
}

Result<SceneResult> sync_start(SceneRun& run) {
  constexpr std::array<Share, 4> kShares{{{1, true}, {4, true}, {1, false}, {6, true}}};
  return launch_shares(run, kShares, true);
}

Result<SceneResult> sync_start_contended(SceneRun& run) {
  // No two of those that start in sync fit side by side.
  constexpr std::array<Share, 6> kShares{
      {{5, false}, {8, true}, {7, true}, {18, false}, {12, true}, {9, true}}};
  return launch_shares(run, kShares, false);
}

Result<SceneResult> graph_sync_start(SceneRun& run) {
  constexpr std::array kOutputs{"blocks1", "blocks2", "blocks3"};
  const Stamps stamps = register_stamps(run);
  for (const char* name : kOutputs) add_stamped_by_whole_device(run, name);
  return run.expect({.completed = 3, .records = 1, .hits = 2}, [&](Orchestration& graph) {
    for (const char* name : kOutputs) {
      graph.submit_graph(whole_device_body, TaskArgs().add_inout(graph.tensor(name)), stamps);
    }
  });
}

}  // namespace lockstep::conformance
