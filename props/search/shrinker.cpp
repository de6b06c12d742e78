// shrink_finding(): tries simpler cases in child processes, and keeps those that still fail.
#include <algorithm>

#include "props/oracles/rig.h"
#include "props/program/call_sizes.h"
#include "props/program/interrupt.h"
#include "props/search/finding.h"
#include "props/search/simpler_cases.h"
#include "runtime/base/sanitizers.h"

namespace lockstep::props {
namespace {

using Clock = std::chrono::steady_clock;

// Well over what the case takes unless it hangs, and short enough to be waited for many times.
Seconds usual_time(const Case& trials) {
  Seconds time(0.025);
  for (const Trial& trial : trials) {
    const auto tasks = static_cast<double>(CallSizes(trial.program.graphs).of(trial.program).tasks);
    for (const PlannedRun& run : trial.runs) {
      time += Seconds((0.002 + 0.0001 * tasks) * static_cast<double>(1 + 3 * run.also.size()));
    }
  }
  return time * (LOCKSTEP_ASAN || LOCKSTEP_TSAN ? 10 : 1);
}

class Shrinker {
 public:
  Shrinker(Finding finding, Seconds time)
      : best_(std::move(finding)), end_(Clock::now() + std::chrono::ceil<Clock::duration>(time)) {}

  Finding shrink() && {
    if (!hangs() && !confirm()) {
      best_.repeats = stop_requested();
      return std::move(best_);
    }
    Finding original = best_;
    // Variants cost time, and help only where the schedule matters.
    for (const std::uint32_t variants : {2U, 8U, 32U, 128U}) {
      while (improve(variants)) {
      }
      if (is_late() || task_count(best_.trials) <= 1 || fails_under_any_schedule()) break;
    }
    // It may have been only slow, or harmed by an earlier candidate in its process.
    const Result<std::optional<Mismatch>> again =
        replay_case(best_.trials, std::max(least_limit_, 8 * usual_time(best_.trials)));
    if ((!again || !is_same(*again)) && is_seeded(best_.trials)) return original;
    return std::move(best_);
  }

 private:
  struct Hit {
    std::size_t position;
    Mismatch mismatch;
  };

  // Submitted runs race with their caller, whatever their seeds.
  static bool is_seeded(const Case& trials) {
    return std::ranges::all_of(trials.back().runs, [](const PlannedRun& run) {
      return run.setup.options.seed && std::ranges::count(run.also, Claim::kSubmittedRuns) == 0;
    });
  }
  [[nodiscard]] bool hangs() const { return best_.mismatch.claim == Claim::kEveryRunEnds; }
  [[nodiscard]] bool is_late() const { return Clock::now() >= end_ || stop_requested(); }
  // Dropping an edge or a task can make a race, which breaks claims for a reason of its own.
  [[nodiscard]] bool is_same(const std::optional<Mismatch>& mismatch) const {
    return mismatch && mismatch->claim == best_.mismatch.claim;
  }

  // A new rig judges every claim, and so may meet another one first.
  bool confirm() {
    for (int attempts = is_seeded(best_.trials) ? 1 : 50; attempts > 0 && !is_late(); --attempts) {
      const Clock::time_point start = Clock::now();
      const Result<std::optional<Mismatch>> again =
          replay_case(best_.trials, std::max(Seconds(end_ - start), Seconds(1)));
      if (!again || !*again || (*again)->claim == Claim::kEveryRunEnds) continue;
      best_.mismatch = **again;
      least_limit_ = 2 * (Clock::now() - start);
      return true;
    }
    return false;
  }

  // One child goes through the candidates until one fails, since most do not.
  std::optional<Hit> first_failing(std::size_t position, std::size_t end,
                                   const std::function<Case(std::size_t)>& candidate) {
    while (position < end && !is_late()) {
      const Result<ChildResult> child =
          run_in_child([&](ChildProgress& progress) -> std::optional<Mismatch> {
            for (std::size_t at = position; at < end && !is_late(); ++at) {
              progress.begin_step(at, Seconds(1));
              Case trials = candidate(at);
              progress.begin_step(at, std::max(least_limit_, usual_time(trials)));
              if (auto mismatch = examine_case(std::move(trials)); is_same(mismatch))
                return mismatch;
            }
            return std::nullopt;
          });
      if (!child || !child->mismatch) break;
      if (is_same(child->mismatch)) return Hit{child->progress.step, *child->mismatch};
      position = std::max<std::size_t>(position, child->progress.step) + 1;
    }
    return std::nullopt;
  }

  bool improve(std::uint32_t variants) {
    bool improved = false;
    // Going on from the same position spares retrying all that has just been tried.
    for (std::size_t from = 0; !is_late();) {
      const SimplerCases simpler(best_.trials);
      const auto candidate = [&](std::size_t at) {
        return variant_of(simpler.at(at / variants), static_cast<std::uint32_t>(at % variants));
      };
      std::optional<Hit> hit = first_failing(from * variants, simpler.size() * variants, candidate);
      if (!hit) break;
      Case trials = candidate(hit->position);
      const bool is_reshaped = trials.size() != best_.trials.size() ||
                               trials.back().runs.size() != best_.trials.back().runs.size();
      from = is_reshaped ? 0 : hit->position / variants;
      best_ = {std::move(trials), std::move(hit->mismatch)};
      improved = true;
    }
    return improved;
  }

  bool fails_under_any_schedule() {
    const auto candidate = [&](std::size_t at) {
      return variant_of(best_.trials, static_cast<std::uint32_t>(2 * at));
    };
    for (std::size_t at = 1; at <= 6; ++at) {
      if (!first_failing(at, at + 1, candidate)) return false;
    }
    return true;
  }

  Finding best_;
  Clock::time_point end_;
  Seconds least_limit_{0};
};

}  // namespace

Finding shrink_finding(Finding finding, Seconds time) {
  return Shrinker(std::move(finding), time).shrink();
}

}  // namespace lockstep::props
