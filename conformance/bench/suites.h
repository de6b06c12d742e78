// The groups of benchmarks that need a scene or the harness's programs, in the manner of
// runtime/bench/suites.h.
#pragma once

#include <filesystem>

#include "runtime/bench/suites.h"

namespace lockstep::bench {

// What a graph call costs the host, on Qwen3-14B's layer of 277 tasks and 26 tensors at full size.
[[nodiscard]] Summarize add_graph_calls();

// The built programs to drive. What needs an empty one is left out.
struct Programs {
  std::filesystem::path lockstep;
  std::filesystem::path sanitized_lockstep;
  // The folder of the fuzz targets.
  std::filesystem::path fuzzers;
  // A folder for their inputs and outputs, which stay there.
  std::filesystem::path scratch = "build/bench-results/scratch";
};

[[nodiscard]] Summarize add_commands(const Setting& setting, const Programs& programs);
[[nodiscard]] Summarize add_harness(const Setting& setting, const Programs& programs);

}  // namespace lockstep::bench
