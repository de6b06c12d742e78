#include <fmt/core.h>
#include <gtest/gtest.h>

#include "props/generate/draft.h"
#include "props/generate/tasks.h"
#include "props/program/call_sizes.h"
#include "props/program/walk.h"
#include "props/properties/property.h"
#include "props/reference/interpreter.h"
#include "props/search/exploration.h"

namespace lockstep::props {
namespace {

// Draws again until the program suits, since the others would try nothing.
template <class Suits>
ProgramSource programs_that(Mistakes mistakes, Suits suits) {
  return [=](Choices& choices) {
    for (;;) {
      Generated generated = programs_with(mistakes)(choices);
      if (suits(generated.program)) return generated;
    }
  };
}

std::optional<Mismatch> upholds_a_sample_of_the_claims(Rig& rig, const Drawn& tried) {
  return rig.sample(tried.program, tried.seed);
}

TEST(Property, EveryRunOfAValidProgramUpholdsTheClaims) {
  for_all(3000, programs_with(Mistakes::kNone), upholds_a_sample_of_the_claims);
}

TEST(Property, AMistakeGetsItsRefusal) {
  for_all(1500, programs_with(Mistakes::kOne), [](Rig& rig, const Drawn& tried) {
    // The runtime must agree with the interpreter, and the interpreter with the generator.
    std::optional<Mismatch> mismatch = rig.sample(tried.program, tried.seed);
    if (mismatch || !tried.mistake->expected) return mismatch;
    const Verdict verdict = interpret(tried.program);
    if (!verdict && verdict.error().error.code == tried.mistake->expected) return mismatch;
    return std::optional(
        Mismatch{Claim::kSequentialMeaning, "the interpreter",
                 "it misjudges " + std::string(mistake_name(tried.mistake->kind))});
  });
}

TEST(Property, EveryClaimHoldsUnderFaultsAndOnThreads) {
  for_all(300, programs_with(Mistakes::kSometimes),
          [](Rig& rig, const Drawn& tried) { return rig.examine(tried.program, tried.seed); });
}

TEST(Property, AWideTaskReachesEveryCore) {
  const auto one_wide_task = [](Choices& choices) {
    Draft draft(choices);
    add_wide_stamp(draft);
    return Generated{std::move(draft).finish(), std::nullopt};
  };
  for_all(50, one_wide_task, upholds(Claim::kLawfulExecution));
}

TEST(Property, GraphCallsAreInvisibleAndRecordedOnce) {
  const auto has_graphs = [](const Program& program) { return !program.graphs.empty(); };
  for_all(200, programs_that(Mistakes::kSometimes, has_graphs), [](Rig& rig, const Drawn& tried) {
    Trial trial = draw_trial(tried.program, tried.seed, {}, Effort::kSampled);
    for (PlannedRun& run : trial.runs) run.also = {Claim::kInvisibleGraphs};
    trial.runs[tried.seed % trial.runs.size()].also.push_back(Claim::kGraphReuse);
    return rig.examine(std::move(trial));
  });
}

TEST(Property, TinyProgramsHoldUnderEveryScheduleWithinBounds) {
  const auto is_tiny = [](const Program& program) {
    const std::uint64_t tasks = CallSizes(program.graphs).of(program).tasks;
    const auto is_narrow = [](const KernelTask* task) { return task->blocks == Blocks(1); };
    return tasks >= 2 && tasks <= 3 && program.graphs.empty() &&
           std::ranges::all_of(steps_of<KernelTask>(program), is_narrow);
  };
  for_all(6, programs_that(Mistakes::kNone, is_tiny), [](Rig& rig, const Drawn& tried) {
    const Runtime runtime =
        rig.programs_tried() % 3 == 2 ? Runtime::kHostBuilt : Runtime::kStreaming;
    const RigOptions options{.threads = std::nullopt, .aicpu_threads = 3, .runtime = runtime};
    const Trial trial = draw_trial(tried.program, tried.seed, options, Effort::kSampled);
    const Exploration done = explore(rig, trial, 3, 25000);
    fmt::print("{} tasks with {}: {}\n", tasks_of(tried.program).size(),
               to_flags(trial.runs.back().setup), bounds_of(done));
    return done.mismatch;
  });
}

}  // namespace
}  // namespace lockstep::props
