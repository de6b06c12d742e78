#include "runtime/bench/measure.h"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <stdexcept>
#include <thread>

namespace lockstep::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* kCounter = "ns_per_task";
constexpr double kSecondsPerRepetition = 0.03;

// Runtimes spin for a while after their work, and would slow the next one.
void wait_for_idle_threads() {
  for (int look = 0; look < 500; ++look) {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(std::chrono::milliseconds(4));
    if (std::clock() - before < CLOCKS_PER_SEC / 2000) return;
  }
  throw std::runtime_error("a runtime's threads keep spinning; unset OMP_* and KMP_* variables");
}

void verify(const std::string& name, const Workload& workload, std::int64_t runs,
            const Words& actual) {
  Words expected = initial_words(workload.words);
  for (std::int64_t run = 0; run < runs; ++run) workload.sequential(expected);
  if (actual == expected) return;
  throw std::runtime_error(
      fmt::format("{} differs from the sequential loop at word {}, after {} runs", name,
                  std::ranges::mismatch(actual, expected).in1 - actual.begin(), runs));
}

std::int64_t time_runs(benchmark::State& state, std::uint32_t tasks, Timed& timed) {
  timed.prepare();
  timed.run();
  std::chrono::duration<double, std::nano> total{};
  while (state.KeepRunning()) {
    timed.prepare();
    const Clock::time_point start = Clock::now();
    timed.run();
    const std::chrono::duration<double> elapsed = Clock::now() - start;
    state.SetIterationTime(elapsed.count());
    total += elapsed;
  }
  state.counters[kCounter] = {total.count() / tasks, benchmark::Counter::kAvgIterations};
  return state.iterations() + 1;
}

class Collector : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }

  // The median comes after the repetitions, unless there is only one.
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.aggregate_name != "median" && run.repetitions > 1) continue;
      for (const auto& [counter, value] : run.counters) {
        const bool is_time = counter == kCounter;
        const std::string name = run.run_name.function_name + (is_time ? "" : "/" + counter);
        figures.set(name, value);
        fmt::print(stderr, "  {:<48}{:14.1f}{}\n", name, value.value, is_time ? " ns" : "");
      }
    }
  }

  Figures figures;
};

void initialize(const MeasureOptions& options) {
  // Interleaving spreads a busy spell of the machine over all contenders.
  std::vector<std::string> flags{"lockstep_bench", "--benchmark_enable_random_interleaving=true",
                                 fmt::format("--benchmark_repetitions={}", options.repetitions),
                                 "--benchmark_out=" + options.json_file};
  std::vector<char*> argv(flags.size());
  std::ranges::transform(flags, argv.begin(), [](std::string& flag) { return flag.data(); });
  int argc = static_cast<int>(argv.size());
  benchmark::Initialize(&argc, argv.data());
  // It keeps a pointer to the program's name.
  benchmark::BenchmarkReporter::Context::executable_name = "lockstep_bench";
  for (const auto& [key, value] : options.context) benchmark::AddCustomContext(key, value);
}

}  // namespace

void add_benchmark(const std::string& name, std::uint32_t tasks,
                   const std::function<void(const TimeRuns&)>& repetition) {
  const auto repeat = [=](benchmark::State& state) {
    wait_for_idle_threads();
    repetition([&](Timed& timed) { return time_runs(state, tasks, timed); });
  };
  benchmark::RegisterBenchmark(name.c_str(), repeat)
      ->UseManualTime()
      ->MinTime(kSecondsPerRepetition);
}

void add_benchmark(const std::string& name, const Workload& workload,
                   const std::function<std::unique_ptr<Contender>()>& make_contender) {
  add_benchmark(name, workload.tasks, [=](const TimeRuns& time) {
    const std::unique_ptr<Contender> contender = make_contender();
    const std::int64_t runs = time(*contender);
    verify(name, workload, runs, contender->result());
  });
}

void add_counters(const std::string& name, Repeat repeat, const std::function<Counters()>& count) {
  auto* added = benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
    wait_for_idle_threads();
    while (state.KeepRunning()) {
      for (const auto& [counter, value] : count()) state.counters[counter] = value;
    }
  });
  added->Iterations(1);
  if (repeat == Repeat::kOnce) added->Repetitions(1);
}

Figures measure(const MeasureOptions& options) {
  initialize(options);
  Collector collector;
  benchmark::RunSpecifiedBenchmarks(&collector, options.filter);
  benchmark::Shutdown();
  if (collector.figures.empty()) throw std::runtime_error("the filter selects no benchmark");
  return std::move(collector.figures);
}

}  // namespace lockstep::bench
