#include "props/generate/generator.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "props/generate/edit.h"
#include "props/generate/inlining.h"
#include "props/program/call_sizes.h"
#include "props/program/test_support.h"
#include "props/program/walk.h"
#include "props/reference/conflicts.h"
#include "props/reference/interpreter.h"

namespace lockstep::props {
namespace {

constexpr int kSeedsTried = 3000;

Generated from_seed(std::uint64_t seed, Mistakes mistakes = Mistakes::kNone) {
  Choices choices(seed);
  return generate_case(choices, {mistakes});
}

// "ok", or the code of the refusal.
std::string checked_verdict(const Generated& generated) {
  const Verdict verdict = interpret(generated.program);
  const std::string code(verdict ? "ok" : name_of(verdict.error().error.code));
  if (!generated.mistake) {
    EXPECT_TRUE(verdict) << verdict.error().error.message << program_text(generated.program);
  } else if (const auto expected = generated.mistake->expected) {
    EXPECT_EQ(code, name_of(*expected)) << program_text(generated.program);
  }
  if (is_built(verdict)) EXPECT_EQ(find_race(generated.program), std::nullopt);
  return code;
}

TEST(Generator, ProgramsAreValidOnEveryChipExactAndFreeOfRaces) {
  std::uint64_t tasks = 0;
  for (int seed = 0; seed < kSeedsTried; ++seed) {
    const Program program = from_seed(seed).program;
    for (const Arch* arch : architectures()) {
      const Verdict verdict = interpret(program, *arch);
      ASSERT_TRUE(verdict) << verdict.error().error.message << program_text(program);
      for (const Output& output : verdict->outputs) ASSERT_EQ(output.tolerances.size(), 0) << seed;
    }
    ASSERT_EQ(find_race(program), std::nullopt) << program_text(program);
    tasks += CallSizes(program.graphs).of(program).tasks;
  }
  EXPECT_NEAR(static_cast<double>(tasks) / kSeedsTried, 48, 8);
}

TEST(Generator, EachMistakeIsPlantedOftenAndGetsItsCode) {
  std::map<std::string, int> kinds;
  std::map<std::string, int> codes;
  for (int seed = 0; seed < kSeedsTried && !HasFailure(); ++seed) {
    const Generated generated = from_seed(seed, Mistakes::kOne);
    ++kinds[generated.mistake ? std::string(mistake_name(generated.mistake->kind)) : "none"];
    ++codes[checked_verdict(generated)];
  }
  EXPECT_EQ(kinds.size(), kMistakeKindCount);
  for (const auto& [kind, count] : kinds) EXPECT_GT(count, kSeedsTried / 100) << kind;
  for (const char* code : {"invalid-program", "view-out-of-bounds", "uninitialized-read",
                           "unwritten-output", "write-to-input"}) {
    EXPECT_GT(codes[code], kSeedsTried / 20) << code;
  }
  for (const char* code : {"sync-start-too-wide", "host-element-access", "deadlock"}) {
    EXPECT_GT(codes[code], kSeedsTried / 50) << code;
  }
}

TEST(Generator, AQuarterOfMixedProgramsAreFaultyAndAllSurviveTheirFile) {
  int faulty = 0;
  for (int seed = 0; seed < 1000; ++seed) {
    const Generated generated = from_seed(seed, Mistakes::kSometimes);
    faulty += generated.mistake ? 1 : 0;
    ASSERT_EQ(parsed(program_text(generated.program)), generated.program);
  }
  EXPECT_NEAR(faulty, 250, 50);
}

TEST(Generator, AnyBytesGiveAProgram) {
  Choices none(std::span<const std::uint8_t>{});
  EXPECT_EQ(generate_program(none, {Mistakes::kSometimes}), Program{});
  for (std::uint32_t seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    Random random(seed);
    std::vector<std::uint8_t> bytes(random.below(seed % 2 == 0 ? 100 : 3000));
    // Fuzzers love runs of one byte.
    for (auto& byte : bytes) byte = static_cast<std::uint8_t>(seed < 256 ? seed : random.next());
    Choices choices(bytes);
    checked_verdict(generate_case(choices, {Mistakes::kSometimes}));
  }
}

TEST(Generator, InliningKeepsTheResult) {
  for (int seed = 0; seed < 1000; ++seed) {
    const Program program = from_seed(seed).program;
    const Program flat = inlined(program).value();
    ASSERT_EQ(steps_of<GraphCall>(flat).size(), 0);
    ASSERT_EQ(interpret(flat).value().outputs, interpret(program).value().outputs) << seed;
    if (seed % 10 == 0) ASSERT_EQ(parsed(program_text(flat)), flat);
  }
}

TEST(Generator, ResultsAreFiniteAndDependOnTheOrderOfConflictingTasks) {
  int not_finite = 0;
  int swaps = 0;
  int noticed = 0;
  for (std::uint32_t seed = 0; seed < 2000; ++seed) {
    Program program = from_seed(seed).program;
    const Outcome outcome = interpret(program).value();
    not_finite += std::ranges::any_of(outcome.outputs, [&](const Output& output) {
      const DType dtype = program.tensor(output.tensor).dtype;
      return kind_of(dtype) == NumberKind::kFloat &&
             elements_text(dtype, output.bytes).contains('"');
    });

    program = inlined(program).value();
    const std::vector<Step*> tasks = leaf_steps(program);
    if (!steps_of<ElementWrite>(program).empty()) continue;
    if (tasks.size() < 2) continue;
    const std::size_t later = 1 + Random(seed).below(static_cast<std::uint32_t>(tasks.size() - 1));
    if (step_as<KernelTask>(*tasks[later]) == nullptr ||
        step_as<KernelTask>(*tasks[later - 1]) == nullptr)
      continue;
    const bool conflict = find_conflicts(program).direct[later].contains(later - 1);
    std::swap(*tasks[later - 1], *tasks[later]);
    const Verdict swapped = interpret(program);
    if (!swapped) continue;  // A task has left its scope, or passed its initialiser.
    EXPECT_TRUE(conflict || swapped->outputs == outcome.outputs) << seed;
    swaps += conflict ? 1 : 0;
    noticed += swapped->outputs == outcome.outputs ? 0 : 1;
  }
  EXPECT_LT(not_finite, 20);
  EXPECT_GT(swaps, 300);
  EXPECT_GT(noticed * 100, swaps * 40) << noticed << " of " << swaps;
}

}  // namespace
}  // namespace lockstep::props
