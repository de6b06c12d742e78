#include <fmt/core.h>

#include <cmath>

#include "runtime/bench/c_launch.h"
#include "runtime/bench/contenders.h"
#include "runtime/bench/suites.h"

namespace lockstep::bench {
namespace {

struct Entrant {
  std::string name;
  std::string title;
  MakeContender make;
};

std::vector<Entrant> entrants() {
  std::vector<Entrant> all{{"run/lockstep", "Lockstep, whole run", lockstep_run},
                           {"run/streaming", "Lockstep, streamed run", lockstep_streamed}};
  for (const Peer& peer : peers()) {
    all.push_back({fmt::format("run/{}", peer.name),
                   fmt::format("{}, {}", peer.title,
                               peer.replay != nullptr ? "build and run" : "infer and run"),
                   peer.run});
  }
  all.push_back({"replay/lockstep", "Lockstep, replay", lockstep_replay});
  all.push_back({"replay/captured", "Lockstep, kernel mode", lockstep_captured});
  // Added apart, since it has a workload of its own.
  all.push_back({"replay/c", "Lockstep, kernel mode from C", nullptr});
  for (const Peer& peer : peers()) {
    if (peer.replay == nullptr) continue;
    all.push_back(
        {fmt::format("replay/{}", peer.name), fmt::format("{}, replay", peer.title), peer.replay});
  }
  return all;
}

std::vector<Target> overhead_targets(const Figures& figures, std::span<const std::string> shapes) {
  using enum Target::Bound;
  const auto mean = [&](const std::string& row) {
    return geometric_mean(row_of(figures, row, shapes));
  };
  // A peer that is left out leaves the target unmeasured, and never easier.
  const auto lead = [&](const std::string& kind, const auto& time_of) {
    return least(std::array{time_of(kind + "/taskflow"), time_of(kind + "/tbb")}) /
           time_of(kind + "/lockstep");
  };
  const auto lead_on = [&](const std::string& kind, const std::string& shape) {
    return lead(kind, [&](const std::string& row) { return figures[row + "/" + shape]; });
  };
  std::vector<double> replay_leads;
  for (const std::string& shape : shapes) replay_leads.push_back(lead_on("replay", shape));
  const double run = mean("run/lockstep");
  const double replay = mean("replay/lockstep");
  return {
      {"Whole run: speed over OpenMP `task depend`", kAtLeast, 8, "x", mean("run/openmp") / run},
      {"Whole run: speed over StarPU", kAtLeast, 30, "x", mean("run/starpu") / run},
      {"Whole run: speed over the faster of Taskflow and oneTBB", kAtLeast, 2, "x",
       lead("run", mean)},
      {"Whole run: the same on the drawn shape", kAtLeast, 2, "x", lead_on("run", "drawn")},
      {"Replay: speed over the faster of Taskflow and oneTBB", kAtLeast, 2, "x",
       lead("replay", mean)},
      {"Replay: the same on Lockstep's worst of the four shapes", kAtLeast, 1, "x",
       least(replay_leads)},
      {"Replay: the same on the drawn shape", kAtLeast, 1, "x", lead_on("replay", "drawn")},
      {"Run of 5 tasks: time over Taskflow's", kAtMost, 0.5, "x",
       figures["run/lockstep/five"] / figures["run/taskflow/five"]},
      {"Streamed run: time over a host-built one's", kAtMost, 2, "x", mean("run/streaming") / run},
      {"Kernel-mode replay: time over a plain replay's", kAtMost, 1.5, "x",
       mean("replay/captured") / replay},
      {"Kernel-mode replay from C: the same", kAtMost, 1.5, "x", mean("replay/c") / replay},
  };
}

}  // namespace

Summarize add_overhead(const Setting& setting) {
  const auto lists = std::make_shared<std::vector<TaskList>>(cell_lists(setting.seed));
  std::vector<std::string> shapes;
  for (const TaskList& list : *lists) shapes.push_back(list.shape);
  lists->push_back(drawn_list(setting.seed));
  lists->push_back(five_tasks());

  for (const TaskList& list : *lists) {
    for (const Entrant& entrant : entrants()) {
      const std::string name = fmt::format("{}/{}", entrant.name, list.shape);
      if (entrant.make != nullptr) {
        add_benchmark(name, list.workload(), [make = entrant.make, &list, setting] {
          return make(list, setting.threads);
        });
      } else if (list.has_cells()) {
        add_c_launch(name, list, setting.threads);
      }
    }
  }
  return [lists, shapes](const Figures& figures) {
    Table table("ns per task", shapes);
    table.column("geometric mean").column("drawn").column("5 tasks, in all");
    for (const Entrant& entrant : entrants()) {
      std::vector<double> values = row_of(figures, entrant.name, shapes);
      values.push_back(geometric_mean(values));
      values.push_back(figures[entrant.name + "/drawn"]);
      values.push_back(figures[entrant.name + "/five"] * lists->back().size());
      table.add(entrant.title, values);
    }
    return Findings{table.text(), overhead_targets(figures, shapes)};
  };
}

}  // namespace lockstep::bench
