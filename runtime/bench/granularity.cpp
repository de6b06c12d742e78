// The minimum effective task granularity (METG) of Task Bench: the least wall time x threads per
// task at which a runtime still does half of the work that its threads could.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "runtime/bench/contenders.h"
#include "runtime/bench/suites.h"

namespace lockstep::bench {
namespace {

constexpr std::array kTaskNs{125U, 250U, 500U, 1000U, 2000U, 4000U, 8000U, 20'000U, 50'000U};
constexpr double kEnoughEfficiency = 0.5;

class PlainLoop : public PeerContender {
 public:
  PlainLoop(const TaskList& list, std::uint32_t /*threads*/) : PeerContender(list) {}
  void run() override { list_.workload().sequential(words_); }
};

// It only places the sweep's points. Efficiency is worked out from the timed loop.
double ns_per_round() {
  constexpr std::uint32_t kRounds = 100'000;
  std::uint32_t word = 0;
  auto best = std::chrono::duration<double, std::nano>::max();
  for (int attempt = 0; attempt < 20; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    update_tile({}, kRounds, {&word, 1, 1, 1});
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count() / kRounds;
}

struct Sweep {
  // By rising task length.
  std::vector<double> efficiencies;
  // In microseconds. Infinite if even the longest tasks are not efficient.
  double metg = kMissing;
};

Sweep sweep_of(std::span<const double> ns, std::span<const double> loop_ns, std::uint32_t threads) {
  Sweep sweep;
  for (std::size_t i = 0; i < ns.size(); ++i) {
    sweep.efficiencies.push_back(loop_ns[i] / (ns[i] * threads));
  }
  if (std::isnan(least(sweep.efficiencies))) return sweep;
  // From the long end, so that a lucky point among the short tasks does not count.
  std::size_t first = ns.size();
  while (first > 0 && sweep.efficiencies[first - 1] >= kEnoughEfficiency) --first;
  if (first == ns.size()) return {sweep.efficiencies, INFINITY};
  double crossing = ns[first];
  if (first > 0) {
    const double below = sweep.efficiencies[first - 1];
    crossing = std::lerp(ns[first - 1], ns[first],
                         (kEnoughEfficiency - below) / (sweep.efficiencies[first] - below));
  }
  return {sweep.efficiencies, crossing * threads / 1000};
}

}  // namespace

Summarize add_granularity(const Setting& setting) {
  const std::uint32_t threads = setting.threads;
  std::vector<Peer> runtimes = peers();
  runtimes.insert(runtimes.begin(), {"lockstep", "Lockstep", {}, lockstep_run});

  const auto lists = std::make_shared<std::vector<TaskList>>();
  lists->reserve(kTaskNs.size());
  std::vector<std::string> lengths;
  const double round_ns = ns_per_round();
  for (const std::uint32_t ns : kTaskNs) {
    const std::uint32_t steps = std::min(1000U, 8'000'000 / ns);
    const TaskList& list = lists->emplace_back(
        long_task_stencil(threads, steps, static_cast<std::uint32_t>(ns / round_ns)));
    lengths.push_back(std::to_string(ns));
    const auto add = [&](const char* name, MakeContender make) {
      add_benchmark(fmt::format("metg/{}/{}", name, ns), list.workload(),
                    [make, &list, threads] { return make(list, threads); });
    };
    add("loop", make_contender<PlainLoop>);
    for (const Peer& runtime : runtimes) add(runtime.name, runtime.run_long_tasks);
  }

  return [lists, lengths, runtimes, threads](const Figures& figures) {
    Table table("Efficiency, by ns of work in a task", lengths);
    table.column("METG, us");
    std::vector<double> metgs;
    for (const Peer& runtime : runtimes) {
      Sweep sweep = sweep_of(row_of(figures, fmt::format("metg/{}", runtime.name), lengths),
                             row_of(figures, "metg/loop", lengths), threads);
      metgs.push_back(sweep.metg);
      sweep.efficiencies.push_back(sweep.metg);
      table.add(runtime.title, sweep.efficiencies);
    }
    const double metg_ratio =
        std::isinf(metgs[0]) ? metgs[0] : metgs[0] / least(std::span(metgs).subspan(1));
    using enum Target::Bound;
    return Findings{table.text(),
                    {{"Smallest task that is 50% efficient (METG): over the best peer's", kAtMost,
                      0.5, "x", metg_ratio},
                     {"Tasks of 20 us: speed over a plain loop", kAtLeast, threads * 9 / 10.0, "x",
                      figures["metg/loop/20000"] / figures["metg/lockstep/20000"]}}};
  };
}

}  // namespace lockstep::bench
