// The groups of benchmarks that need a scene or the harness's programs, in the manner of
// runtime/bench/suites.h.
#pragma once

#include "runtime/bench/suites.h"

namespace lockstep::bench {

// What a graph call costs the host, on Qwen3-14B's layer of 277 tasks and 26 tensors at full size.
[[nodiscard]] Summarize add_graph_calls();

}  // namespace lockstep::bench
