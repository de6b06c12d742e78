#include "props/generate/generator.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>

#include "props/program/signature.h"
#include "props/program/test_support.h"
#include "props/reference/conflicts.h"
#include "props/reference/interpreter.h"
#include "props/reference/selection.h"

namespace lockstep::props {
namespace {

constexpr int kSeeds = 3000;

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
  return code;
}

TEST(Generator, ProgramsAreValidAndAverageAboutThirtyTasks) {
  std::size_t tasks = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const Generated generated = from_seed(seed);
    ASSERT_EQ(checked_verdict(generated), "ok");
    tasks += kernel_tasks(generated.program).size();
  }
  EXPECT_NEAR(static_cast<double>(tasks) / kSeeds, 30, 5);
}

TEST(Generator, EachMistakeIsPlantedOftenAndGetsItsCode) {
  std::map<std::string, int> kinds;
  std::map<std::string, int> codes;
  for (int seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    const Generated generated = from_seed(seed, Mistakes::kOne);
    ++kinds[generated.mistake ? std::string(mistake_name(generated.mistake->kind)) : "none"];
    ++codes[checked_verdict(generated)];
  }
  EXPECT_EQ(kinds.size(), kMistakeKindCount);
  for (const auto& [kind, count] : kinds) EXPECT_GT(count, kSeeds / 100) << kind;
  for (const char* code : {"invalid-program", "view-out-of-bounds", "uninitialized-read",
                           "unwritten-output", "write-to-input"}) {
    EXPECT_GT(codes[code], kSeeds / 20) << code;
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

using Traits = std::set<std::string>;

void note_view(const Program& program, const View& view, Traits& traits) {
  const Tensor& tensor = program.tensor(view.tensor);
  const Selection selection = select_sound(program, view);
  traits.insert("dtype " + std::string(name_of(tensor.dtype)));
  traits.insert("rank " + std::to_string(selection.shape.size()));
  traits.insert(std::string(name_of(tensor.direction)) + std::to_string(tensor.contents.index()));
  if (selection.elements.empty()) traits.insert("empty view");
  for (const ViewOp& op : view.ops) {
    traits.insert("op " + std::to_string(op.index()));
    const auto* subscript = std::get_if<Subscript>(&op);
    if (subscript == nullptr) continue;
    for (const Slice& slice : subscript->slices) {
      const auto* range = std::get_if<Range>(&slice);
      if (range == nullptr) traits.insert("index");
      if (range != nullptr && range->step > 1) traits.insert("step");
      if (range != nullptr && range->start.value_or(0) < 0) traits.insert("negative bound");
    }
  }
}

void note_steps(const Program& program, const Scope& scope, int depth, Traits& traits) {
  traits.insert("depth " + std::to_string(std::min(depth, 2)));
  for (const Step& step : scope.steps) {
    if (const auto* inner = std::get_if<Scope>(&step)) {
      note_steps(program, *inner, depth + 1, traits);
      continue;
    }
    const auto& task = std::get<KernelTask>(step);
    std::string lanes;
    for (const std::string& kernel : task.kernels) lanes += kernel.empty() ? '-' : 'x';
    traits.insert("kernel " + std::string(signature_of(task)->name));
    if (task.blocks >= 36) traits.insert("36 blocks on " + lanes);
    if (task.blocks > 108) traits.insert("over 108 blocks");
    if (!task.after.empty()) traits.insert("after");
    for (const View& view : task.args) note_view(program, view, traits);
  }
}

void note_conflicts(const Program& program, Traits& traits) {
  const std::vector<BitSet> direct = find_conflicts(program).direct;
  if (direct.empty()) traits.insert("no tasks");
  if (std::ranges::count_if(direct, &BitSet::empty) > 150) traits.insert("crowd");
  for (const BitSet& earlier : direct) {
    const std::vector<std::size_t> members = earlier.members();
    const auto free = [&](std::size_t task) { return direct[task].empty(); };
    if (members.size() > 16 && std::ranges::count_if(members, free) > 16) traits.insert("fan-in");
  }
}

TEST(Generator, ReachesEveryFeatureOften) {
  std::map<std::string, int> programs;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const Program program = from_seed(seed).program;
    Traits traits;
    note_steps(program, program.root, 0, traits);
    note_conflicts(program, traits);
    for (const std::string& trait : traits) ++programs[trait];
  }
  const auto expect_share = [&](int percent, const std::vector<std::string>& traits) {
    for (const std::string& trait : traits) {
      EXPECT_GE(programs[trait] * 100, percent * kSeeds) << trait << ": " << programs[trait];
    }
  };
  for (const DTypeTraits& dtype : kDTypeTraits)
    expect_share(2, {"dtype " + std::string(dtype.name)});
  for (const Signature& kernel : kSignatures)
    expect_share(15, {"kernel " + std::string(kernel.name)});
  for (const char* lanes : {"x--", "-x-", "--x", "xx-", "x-x", "-xx", "xxx"}) {
    expect_share(2, {"36 blocks on " + std::string(lanes)});
  }
  expect_share(
      10, {"rank 1", "rank 2", "rank 3", "rank 4",          "rank 5",     "op 0",  "op 1", "op 2",
           "op 3",   "index",  "step",   "negative bound",  "empty view", "after", "in2",  "inout2",
           "out0",   "temp0",  "temp1",  "over 108 blocks", "depth 1"});
  expect_share(3, {"depth 2", "fan-in", "out2"});
  expect_share(1, {"crowd", "no tasks"});
}

TEST(Generator, ResultsAreFiniteAndDependOnTheOrderOfConflictingTasks) {
  int not_finite = 0;
  int swaps = 0;
  int noticed = 0;
  for (std::uint32_t seed = 0; seed < 1000; ++seed) {
    Program program = from_seed(seed).program;
    const Outcome outcome = interpret(program).value();
    not_finite += std::ranges::any_of(outcome.outputs, [&](const Output& output) {
      const DType dtype = program.tensor(output.tensor).dtype;
      return kind_of(dtype) == NumberKind::kFloat &&
             elements_text(dtype, output.bytes).contains('"');
    });

    const std::vector<KernelTask*> tasks = kernel_tasks(program);
    for (KernelTask* task : tasks) task->after.clear();
    if (tasks.size() < 2) continue;
    const std::size_t later = 1 + Random(seed).below(static_cast<std::uint32_t>(tasks.size() - 1));
    const bool conflict = find_conflicts(program).direct[later].contains(later - 1);
    std::swap(*tasks[later - 1], *tasks[later]);
    const Verdict swapped = interpret(program);
    if (!swapped) continue;  // A task has left its scope, or passed its initialiser.
    EXPECT_TRUE(conflict || *swapped == outcome) << seed;
    swaps += conflict ? 1 : 0;
    noticed += *swapped == outcome ? 0 : 1;
  }
  EXPECT_LT(not_finite, 10);
  EXPECT_GT(swaps, 300);
  EXPECT_GT(noticed * 100, swaps * 40) << noticed << " of " << swaps;
}

}  // namespace
}  // namespace lockstep::props
