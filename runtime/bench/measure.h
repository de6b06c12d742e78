// Times contenders with Google Benchmark, and checks what they computed.
#pragma once

#include <limits>
#include <map>
#include <memory>
#include <string>

#include "runtime/bench/workload.h"

namespace lockstep::bench {

// What the filter or the build left out. It carries through means and ratios.
constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

// Medians by name: a benchmark's nanoseconds of wall time per task, or a NAME/COUNTER.
class Figures {
 public:
  void set(const std::string& name, double value) { values_[name] = value; }
  [[nodiscard]] bool empty() const { return values_.empty(); }
  // kMissing if there is none.
  [[nodiscard]] double operator[](const std::string& name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? kMissing : found->second;
  }

 private:
  std::map<std::string, double> values_;
};

struct MeasureOptions {
  // A regular expression that a name must contain.
  std::string filter = ".";
  std::uint32_t repetitions = 5;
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

using Counters = std::map<std::string, double>;
enum class Repeat : std::uint8_t { kOnce, kAsTimings };

// For what measures itself.
void add_counters(const std::string& name, Repeat repeat, const std::function<Counters()>& count);

// Runs the added benchmarks, once per process, with progress on standard error. Throws if a
// contender fails or differs from the sequential loop, or if the filter matches nothing.
[[nodiscard]] Figures measure(const MeasureOptions& options);

}  // namespace lockstep::bench
