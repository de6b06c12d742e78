// Access patterns on which careless dependency inference takes quadratic time.
#pragma once

#include <memory>
#include <string>

#include "runtime/bench/workload.h"

namespace lockstep::bench {

// Tasks on one matrix: readers of all of it, then a writer for each tile, then more readers.
struct Pattern {
  std::string name;
  std::uint32_t tile_rows;
  std::uint32_t tile_columns;
  std::uint32_t tiles_down = 1;
  std::uint32_t tiles_across = 1;
  std::uint32_t readers_before = 0;
  std::uint32_t readers_after = 0;
};

// Each has exactly this many tasks, which must be even.
[[nodiscard]] std::vector<Pattern> growth_patterns(std::uint32_t tasks);

[[nodiscard]] Workload workload_of(const Pattern& pattern);
// A whole Worker::run.
std::unique_ptr<Contender> lockstep_run(const Pattern& pattern, std::uint32_t threads);

}  // namespace lockstep::bench
