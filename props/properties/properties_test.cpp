#include <gtest/gtest.h>

#include "props/generate/draft.h"
#include "props/generate/tasks.h"
#include "props/properties/property.h"
#include "props/reference/interpreter.h"

namespace lockstep::props {
namespace {

TEST(Property, TheResultIsTheInterpretersUnderAnySchedule) {
  for_all(1500, programs_with(Mistakes::kNone), upholds(Claim::kSequentialMeaning));
}

TEST(Property, TheInferredOrderIsTheClosureOfTheConflicts) {
  for_all(1500, programs_with(Mistakes::kNone), upholds(Claim::kExactOrder));
}

TEST(Property, AMistakeGetsItsRefusal) {
  for_all(2000, programs_with(Mistakes::kOne), [](Rig& rig, const Case& tried) {
    // The runtime must agree with the interpreter, and the interpreter with the generator.
    if (tried.mistake && tried.mistake->expected) {
      const Verdict verdict = interpret(tried.program);
      if (verdict || verdict.error().error.code != tried.mistake->expected) {
        return std::optional(
            Mismatch{Claim::kSequentialMeaning, "the interpreter",
                     "it misjudges " + std::string(mistake_name(tried.mistake->kind))});
      }
    }
    return rig.examine(tried.program, tried.seed, Claim::kSequentialMeaning);
  });
}

TEST(Property, EveryExecutionObeysTheDevicesRules) {
  for_all(700, programs_with(Mistakes::kNone), upholds(Claim::kLawfulExecution));
}

TEST(Property, AWideTaskReachesEveryCore) {
  const auto one_wide_task = [](Choices& choices) {
    Draft draft(choices);
    add_wide_stamp(draft);
    return Generated{std::move(draft).finish(), std::nullopt};
  };
  for_all(100, one_wide_task, upholds(Claim::kLawfulExecution));
}

TEST(Property, TheChipsAgree) {
  for_all(500, programs_with(Mistakes::kSometimes), upholds(Claim::kParity));
}

TEST(Property, TheResultDoesNotDependOnWhatRanBefore) {
  for_all(500, programs_with(Mistakes::kSometimes), upholds(Claim::kNoHistory));
}

TEST(Property, PacketsRoundTrip) {
  for_all(500, programs_with(Mistakes::kNone), upholds(Claim::kPacketRoundTrip));
}

// Draws again until the program has a call, since the others would try nothing.
CaseSource programs_with_graphs(Mistakes mistakes) {
  return [mistakes](Choices& choices) {
    Generated generated;
    while (generated.program.graphs.empty()) generated = generate_case(choices, {mistakes});
    return generated;
  };
}

TEST(Property, AProgramWithCallsEqualsItselfInlined) {
  for_all(400, programs_with_graphs(Mistakes::kSometimes), upholds(Claim::kInvisibleGraphs));
}

TEST(Property, CallsAreRecordedOnceAndThenFound) {
  for_all(400, programs_with_graphs(Mistakes::kNone), upholds(Claim::kGraphReuse));
}

}  // namespace
}  // namespace lockstep::props
