#include <fmt/core.h>
#include <oneapi/tbb/version.h>

#include <CLI/CLI.hpp>
#include <array>
#include <random>

#include "runtime/bench/contenders.h"
#include "runtime/bench/graphs.h"
#include "runtime/bench/growth.h"
#include "runtime/bench/measure.h"
#include "runtime/bench/tables.h"

namespace lockstep::bench {
namespace {

struct Entrant {
  const char* name;
  const char* title;
  const char* baseline;
  std::unique_ptr<Contender> (*make)(const TaskList&, std::uint32_t threads);
};

constexpr std::array kEntrants{
    Entrant{"run/lockstep", "Lockstep, whole run", "run/lockstep", lockstep_run},
    Entrant{"run/tbb", "oneTBB, build and run", "run/lockstep", tbb_run},
    Entrant{"run/openmp", "OpenMP `task depend`", "run/lockstep", openmp_run},
    Entrant{"replay/lockstep", "Lockstep, replay", "replay/lockstep", lockstep_replay},
    Entrant{"replay/tbb", "oneTBB, replay", "replay/lockstep", tbb_replay},
};
constexpr std::array kGrowthTasks{10'000U, 100'000U, 1'000'000U};

struct Table {
  std::vector<Row> rows;
  std::vector<std::string> columns;
};

// The benchmarks borrow the lists.
Table add_comparison(const std::vector<TaskList>& lists, std::uint32_t threads) {
  Table table;
  for (const TaskList& list : lists) table.columns.push_back(list.shape);
  for (const Entrant& entrant : kEntrants) {
    table.rows.push_back({entrant.name, entrant.title, entrant.baseline});
    for (const TaskList& list : lists) {
      add_benchmark(fmt::format("{}/{}", entrant.name, list.shape), list.workload(),
                    [&entrant, &list, threads] { return entrant.make(list, threads); });
    }
  }
  return table;
}

Table add_growth(std::uint32_t threads) {
  Table table;
  for (const std::uint32_t tasks : kGrowthTasks) {
    table.columns.push_back(std::to_string(tasks));
    for (const Pattern& pattern : growth_patterns(tasks)) {
      const std::string row = "growth/" + pattern.name;
      if (tasks == kGrowthTasks.front()) table.rows.push_back({row, pattern.name, {}});
      add_benchmark(fmt::format("{}/{}", row, tasks), workload_of(pattern),
                    [pattern, threads] { return lockstep_run(pattern, threads); });
    }
  }
  return table;
}

void run_benchmarks(std::uint32_t threads, std::uint64_t seed, MeasureOptions options) {
  options.context = {{"threads", std::to_string(threads)},
                     {"seed", std::to_string(seed)},
                     {"tbb", TBB_runtime_version()},
                     {"compiler", __VERSION__}};
  fmt::print("{} threads, seed {}, medians of {}; oneTBB {}; {} and its OpenMP\n", threads, seed,
             options.repetitions, TBB_runtime_version(), __VERSION__);
  std::fflush(stdout);

  const std::vector<TaskList> lists = task_lists(seed);
  const Table comparison = add_comparison(lists, threads);
  const Table growth = add_growth(threads);
  add_graph_benchmarks();
  const Timings timings = measure(options);
  print_comparison(timings, comparison.rows, comparison.columns);
  print_growth(timings, growth.rows, growth.columns);
  print_graph_table(timings);
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) {
  std::uint32_t threads = 2;
  std::uint64_t seed = std::random_device()();
  lockstep::bench::MeasureOptions options;

  CLI::App app("Times Lockstep beside oneTBB and OpenMP, on growing programs and on graph calls.");
  app.add_option("--threads", threads, "Threads for every contender")
      ->check(CLI::Range(1, 64))
      ->capture_default_str();
  app.add_option("--seed", seed, "Picks the random shape; fresh by default");
  app.add_option("--filter", options.filter, "Runs the benchmarks that match this expression");
  app.add_option("--repetitions", options.repetitions, "How many timings each median is of")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  app.add_option("--json", options.json_file, "Also writes every timing to this file");
  try {
    app.parse(argc, argv);
    lockstep::bench::run_benchmarks(threads, seed, options);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "lockstep_bench: {}\n", error.what());
    return 1;
  }
  return 0;
}
