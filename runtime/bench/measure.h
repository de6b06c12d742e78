// Times contenders with Google Benchmark, and checks what they computed.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "runtime/bench/workload.h"

namespace lockstep::bench {

// Median nanoseconds of wall time per task, by benchmark name.
using Timings = std::map<std::string, double>;

struct MeasureOptions {
  // A regular expression that a name must contain.
  std::string filter = ".";
  std::uint32_t repetitions = 9;
  // For Google Benchmark's JSON, with every repetition. Empty for none.
  std::string json_file;
  // Recorded in the JSON.
  std::map<std::string, std::string> context;
};

// Warms something up and times it. Returns how often it ran.
using TimeRuns = std::function<std::int64_t(Timed&)>;

// Each repetition makes something to time, passes it to TimeRuns once, and throws if it went wrong.
// Times are divided by `tasks`.
void add_benchmark(const std::string& name, std::uint32_t tasks,
                   const std::function<void(const TimeRuns&)>& repetition);
// The same with a new contender for each repetition.
void add_benchmark(const std::string& name, const Workload& workload,
                   const std::function<std::unique_ptr<Contender>()>& make_contender);

// Runs the added benchmarks, once per process, with progress on standard error. Throws if a
// contender fails or differs from the sequential loop, or if the filter matches nothing.
[[nodiscard]] Timings measure(const MeasureOptions& options);

}  // namespace lockstep::bench
