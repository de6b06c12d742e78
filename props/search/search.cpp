#include "props/search/search.h"

#include <fmt/core.h>

#include "props/generate/generator.h"
#include "props/oracles/rig.h"
#include "props/program/call_sizes.h"
#include "props/program/interrupt.h"
#include "runtime/base/sanitizers.h"

namespace lockstep::props {
namespace {

using Clock = std::chrono::steady_clock;

// A rig lasts for this many trials, so that a case can hold its whole past.
constexpr std::uint64_t kTrialsPerRig = 100;
// The largest generated trials take a twentieth of this.
constexpr Seconds kTrialLimit{LOCKSTEP_ASAN || LOCKSTEP_TSAN ? 20 : 2};

Trial numbered_trial(const SearchOptions& options, std::uint64_t number) {
  Random random(Random(options.seed).next() + number);
  Choices choices(random.next());
  GeneratorOptions kind = kAnyProgram;
  kind.tasks = options.tasks;
  Program program = generate_program(choices, kind);
  // Further runs of a small program are cheap, and what they find is nearly shrunk already.
  const bool is_small = tasks_of(program).size() <= 12;
  const Effort effort = choices.percent(is_small ? 25 : 2) ? Effort::kThorough : Effort::kSampled;
  return draw_trial(std::move(program), random.next(), options.rig, effort);
}

Case case_up_to(const SearchOptions& options, std::uint64_t last) {
  Case trials;
  for (std::uint64_t number = last - last % kTrialsPerRig; number <= last; ++number) {
    trials.push_back(numbered_trial(options, number));
  }
  return trials;
}

std::optional<Mismatch> try_trials(const SearchOptions& options, Clock::time_point start,
                                   ChildProgress& progress) {
  std::optional<Rig> rig;
  for (std::uint64_t number = 0; number < options.programs; ++number) {
    if (number != 0 && Clock::now() - start >= options.time) break;
    progress.begin_step(number, kTrialLimit);
    if (number % kTrialsPerRig == 0) rig.emplace();
    const std::uint64_t before = rig->schedules_tried();
    Trial trial = numbered_trial(options, number);
    progress.tasks += CallSizes(trial.program.graphs).of(trial.program).tasks;
    std::optional<Mismatch> mismatch = rig->examine(std::move(trial));
    progress.schedules += rig->schedules_tried() - before;
    progress.probes |= rig->probes();
    if (mismatch) return mismatch;
    if (stop_requested()) break;
  }
  return std::nullopt;
}

}  // namespace

Result<SearchReport> search(const SearchOptions& options) {
  const Clock::time_point start = Clock::now();
  Result<ChildResult> child =
      run_in_child([&](ChildProgress& progress) { return try_trials(options, start, progress); });
  LOCKSTEP_TRY(child);
  const ChildProgress& done = child->progress;
  SearchReport report{done.step + 1,        done.schedules,        done.tasks,
                      Clock::now() - start, child->processor_time, done.probes};
  if (!child->mismatch) return report;

  // The generator uses the runtime's dtypes, so a fault there could end this process too.
  Result<ChildResult> drawn = run_in_child([&](ChildProgress& progress) {
    progress.begin_step(0, kTrialLimit);
    case_up_to(options, done.step);
    return std::nullopt;
  });
  LOCKSTEP_TRY(drawn);
  report.finding = drawn->mismatch
                       ? Finding{{}, *child->mismatch}
                       : shrink_finding({case_up_to(options, done.step), *child->mismatch},
                                        options.shrinking_time);
  return report;
}

std::string speed_text(const SearchReport& report) {
  return fmt::format(
      "{:.1f} tasks and {:.1f} schedules a program, {:.0f} programs a second of processor time",
      report.mean_tasks(),
      static_cast<double>(report.schedules) / static_cast<double>(report.programs), report.rate());
}

Trial trial_from_bytes(std::span<const std::uint8_t> bytes) {
  Choices choices(bytes);
  const std::uint64_t seed = choices.below(1 << 16);
  return draw_trial(generate_program(choices, kAnyProgram), seed, {.threads = std::nullopt},
                    Effort::kSampled);
}

}  // namespace lockstep::props
