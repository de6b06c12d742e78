#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <random>

#include "conformance/bench/suites.h"
#include "runtime/bench/blas.h"
#include "runtime/bench/contenders.h"

namespace lockstep::bench {
namespace {

void run_benchmarks(const Setting& setting, const Programs& programs, MeasureOptions options) {
  options.context = {{"threads", std::to_string(setting.threads)},
                     {"seed", std::to_string(setting.seed)},
                     {"compiler", __VERSION__}};
  fmt::print("{} threads, seed {}, medians of {}; {}", setting.threads, setting.seed,
             options.repetitions, __VERSION__);
  for (const Peer& peer : peers()) {
    options.context[peer.name] = peer.version;
    fmt::print("; {} {}", peer.title, peer.version);
  }
  if (const std::optional<Blas> library = blas()) {
    options.context["blas"] = library->version;
    fmt::print("; {}", library->version);
  }
  fmt::print("\n");
  std::fflush(stdout);

  const std::vector<Summarize> suites{add_overhead(setting),
                                      add_granularity(setting),
                                      add_graph_calls(),
                                      add_gemm(setting),
                                      add_elementwise(),
                                      add_growth(setting),
                                      add_commands(setting, programs),
                                      add_harness(setting, programs)};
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
  lockstep::bench::Programs programs;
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
  app.add_option("--lockstep", programs.lockstep, "The command to time")->check(CLI::ExistingFile);
  app.add_option("--sanitized-lockstep", programs.sanitized_lockstep, "The same, built with ASan")
      ->check(CLI::ExistingFile);
  app.add_option("--fuzzers", programs.fuzzers, "The folder of the fuzz targets")
      ->check(CLI::ExistingDirectory);
  app.add_option("--scratch", programs.scratch, "A folder for program files and traces")
      ->capture_default_str();
  try {
    app.parse(argc, argv);
    lockstep::bench::run_benchmarks(setting, programs, options);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "lockstep_bench: {}\n", error.what());
    return 1;
  }
  return 0;
}
