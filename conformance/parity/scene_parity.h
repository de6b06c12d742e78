#pragma once

#include <optional>
#include <span>

#include "conformance/scenes/scene.h"
#include "props/oracles/rig.h"

namespace lockstep::conformance {

struct SceneParity {
  // The first run's count or refusal.
  Result<std::uint64_t> completed;
  // Executions; a refused scene has none.
  std::uint64_t schedules = 0;
  std::optional<props::Mismatch> mismatch;
};

// Runs the scene on a new worker under each setup, up to the first mismatch. Each run must meet the
// scene's expectation, and give the first run's verdict, count, tensors and packet, but for what
// the scene's variation allows. The packet holds the Definitions.
[[nodiscard]] SceneParity examine_scene(const Scene& scene,
                                        std::span<const props::RunSetup> setups);

}  // namespace lockstep::conformance
