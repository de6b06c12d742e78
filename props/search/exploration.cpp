#include "props/search/exploration.h"

#include <fmt/core.h>

#include <algorithm>

namespace lockstep::props {
namespace {

// A schedule that has been tried. Those that differ from it only later have one more deviation.
struct Branch {
  std::vector<Deviation> deviations;
  std::uint32_t choices;

  [[nodiscard]] std::uint32_t first_free() const {
    return std::min(choices, deviations.empty() ? 0 : deviations.back().point + 1);
  }
};

}  // namespace

Exploration explore(Rig& rig, Trial trial, std::uint32_t most_deviations,
                    std::uint64_t most_schedules) {
  trial.runs = {PlannedRun{trial.runs.back().setup, false, false, trial.runs.back().resident}};
  RunOptions& options = trial.runs.back().setup.options;
  options.seed = options.seed.value_or(1);
  options.schedule = {.strategy = Strategy::kScripted, .faults = options.schedule.faults};

  Exploration done;
  const auto attempt = [&](std::vector<Deviation> deviations) {
    options.schedule.deviations = deviations;
    done.mismatch = rig.examine(trial);
    ++done.schedules;
    done.choices = std::max(done.choices, rig.schedule_log().choices);
    return Branch{std::move(deviations), rig.schedule_log().choices};
  };
  for (std::vector<Branch> round{attempt({})}; !done.mismatch && done.deviations < most_deviations;
       ++done.deviations) {
    std::uint64_t after_round = done.schedules;
    for (const Branch& branch : round) after_round += branch.choices - branch.first_free();
    if (after_round > most_schedules) break;
    for (const Branch& branch : std::exchange(round, {})) {
      for (std::uint32_t point = branch.first_free(); point < branch.choices; ++point) {
        std::vector<Deviation> deviations = branch.deviations;
        deviations.push_back({point});
        round.push_back(attempt(std::move(deviations)));
        if (done.mismatch) return done;
      }
    }
  }
  return done;
}

std::string bounds_of(const Exploration& exploration) {
  return fmt::format("all {} schedules with up to {} {} among up to {} choices",
                     exploration.schedules, exploration.deviations,
                     exploration.deviations == 1 ? "deviation" : "deviations", exploration.choices);
}

}  // namespace lockstep::props
