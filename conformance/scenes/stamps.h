// MIX tasks whose every block and lane leaves a mark in a line of its own.
#pragma once

#include <span>

#include "conformance/scenes/scene_run.h"

namespace lockstep::conformance {

// A line is one cache line of f32, and its head is its first element.
inline constexpr std::size_t kLineElements = 16;

// Block i stores i at the head of line base + 3i + lane.
struct Stamping {
  std::uint32_t blocks;
  std::uint32_t base = 0;
  // The blocks then start in sync, and prove it: each lane stores 1 after its head, waits at a
  // barrier, and stores after that how many of those ones it finds.
  bool together = false;
};

// Fit to be a construction parameter.
struct Stamps {
  KernelId alone;
  KernelId together;

  void submit(Submitter& graph, const Tensor& lines, const Stamping& launch) const;
};

[[nodiscard]] Stamps register_stamps(SceneRun& run);

// Adds a zeroed INOUT tensor that must end with just these launches' marks.
void add_stamped(SceneRun& run, std::string name, std::uint32_t lines,
                 std::span<const Stamping> launches);

}  // namespace lockstep::conformance
