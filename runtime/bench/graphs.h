// What a graph call costs the host, on Qwen3-14B's layer of 277 tasks and 26 tensors at full size.
#pragma once

#include "runtime/bench/measure.h"

namespace lockstep::bench {

// Each times Builder::build of a whole decode step, so no tensor needs contents.
void add_graph_benchmarks();
void print_graph_table(const Timings& timings);

}  // namespace lockstep::bench
