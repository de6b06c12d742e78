#pragma once

#include <optional>
#include <span>

#include "conformance/scenes/scene.h"
#include "props/oracles/rig.h"

namespace lockstep::conformance {

struct SceneParity {
  // The count, or the refusal if no run gave one.
  Result<std::uint64_t> completed;
  // Executions; a refused scene has none.
  std::uint64_t schedules = 0;
  std::optional<props::Mismatch> mismatch;
};

struct SceneRuntimes {
  // Empty for both.
  std::optional<Runtime> only;
  // Each grows to what the scene needs. Empty for the smallest.
  std::optional<RingSizes> rings;
};

// Runs the scene on a new worker under each setup, in each runtime, up to the first mismatch. A
// chip's first streamed run is traced and has the default rings, and tells how large those of its
// others must be.
//
// Each run must meet the scene's expectation, and give the first run's verdict, count, tensors and
// graph, but for what the scene's variation allows. Host-built runs must give the same packet,
// which holds the Definitions, and streamed ones the same need.
[[nodiscard]] SceneParity examine_scene(const Scene& scene, std::span<const props::RunSetup> setups,
                                        const SceneRuntimes& runtimes = {});

}  // namespace lockstep::conformance
