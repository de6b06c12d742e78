// The groups of benchmarks that need only the runtime. Each function adds its benchmarks, and what
// it returns must be kept until they have run.
#pragma once

#include "runtime/bench/tables.h"

namespace lockstep::bench {

struct Setting {
  std::uint32_t threads;
  std::uint64_t seed;
};

// What a task costs, in Lockstep's interfaces and in its peers.
[[nodiscard]] Summarize add_overhead(const Setting& setting);
// How short a task can be and still gain from the threads.
[[nodiscard]] Summarize add_granularity(const Setting& setting);
// The built-in kernels, beside a BLAS and memcpy.
[[nodiscard]] Summarize add_gemm(const Setting& setting);
[[nodiscard]] Summarize add_elementwise();
// Time and memory per task, as the number of tasks grows.
[[nodiscard]] Summarize add_growth(const Setting& setting);

}  // namespace lockstep::bench
