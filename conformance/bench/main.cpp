#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <random>

#include "conformance/bench/suites.h"
#include "runtime/bench/contenders.h"

namespace lockstep::bench {
namespace {

void run_benchmarks(const Setting& setting, MeasureOptions options) {
  options.context = {{"threads", std::to_string(setting.threads)},
                     {"seed", std::to_string(setting.seed)},
                     {"compiler", __VERSION__}};
  fmt::print("{} threads, seed {}, medians of {}; {}", setting.threads, setting.seed,
             options.repetitions, __VERSION__);
  for (const Peer& peer : peers()) {
    options.context[peer.name] = peer.version;
    fmt::print("; {} {}", peer.title, peer.version);
  }
  fmt::print("\n");
  std::fflush(stdout);

  const std::vector<Summarize> suites{add_overhead(setting), add_granularity(setting),
                                      add_graph_calls(), add_growth(setting)};
  const Figures figures = measure(options);
  std::vector<Target> targets;
  for (const Summarize& summarize : suites) {
    const Findings findings = summarize(figures);
    fmt::print("{}", findings.tables);
    targets.insert(targets.end(), findings.targets.begin(), findings.targets.end());
  }
  fmt::print("{}", target_table(targets));
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) {
  lockstep::bench::Setting setting{.threads = 2, .seed = std::random_device()()};
  lockstep::bench::MeasureOptions options;

  CLI::App app("Times Lockstep beside other task runtimes, and holds it to its targets.");
  app.add_option("--threads", setting.threads, "Threads for every contender")
      ->check(CLI::Range(1, 64))
      ->capture_default_str();
  app.add_option("--seed", setting.seed, "Picks the random and drawn shapes; fresh by default");
  app.add_option("--filter", options.filter, "Runs the benchmarks that match this expression");
  app.add_option("--repetitions", options.repetitions, "How many timings each median is of")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  app.add_option("--json", options.json_file, "Also writes every timing to this file");
  try {
    app.parse(argc, argv);
    lockstep::bench::run_benchmarks(setting, options);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "lockstep_bench: {}\n", error.what());
    return 1;
  }
  return 0;
}
