// Generated programs as sources, with one tensor declared OUT that the program took as INOUT.
#include "conformance/sources/export.h"
#include "conformance/sources/source_check.h"
#include "conformance/sources/test_support.h"
#include "props/generate/generator.h"
#include "props/oracles/results.h"
#include "props/program/walk.h"

namespace lockstep::conformance {
namespace {

bool has_predicate(const props::Program& program) {
  return std::ranges::any_of(bodies_of(program), [](const props::Body* body) {
    return std::ranges::any_of(
        props::steps_of<props::KernelTask>(*body),
        [](const props::KernelTask* task) { return task->predicate.has_value(); });
  });
}

// Either nothing depends on the tensor's first contents, and the run gives what it gave before, or
// the run fails. It may fail only where a task or the orchestration reads those contents.
void expect_right_or_refused(const props::Program& program, std::size_t tensor, TestSources scene) {
  const Arch& arch = *architectures().front();
  const props::Verdict expected = props::interpret(program, arch);
  props::Program strict = program;
  strict.tensors[tensor].direction = Direction::kOut;
  const props::Verdict judged = props::interpret(strict, arch);
  const bool reads_it = !judged && judged.error().error.code == ErrorCode::kUninitializedRead;

  // The documented limit: a predicate on what a task made of unwritten memory may go the same way
  // under every poison, and an export compares most predicates in a task.
  if (reads_it && has_predicate(program)) return;

  const std::string& name = program.tensors[tensor].name;
  std::ranges::find(scene.program.tensors, name, &props::Tensor::name)->direction = Direction::kOut;
  const auto monitor = std::make_unique<pto::Monitor>();
  const std::unique_ptr<SourceProgram> loaded =
      value_or_throw(SourceProgram::load(scene.file(), scene.objects(), arch, monitor.get()));
  for (const RunOptions& options : all_ways_to_run()) {
    loaded->tensors().reset();
    const Result<pto::Settlement> settled = pto::run_and_settle(loaded->executable(), options);
    if (!settled) {
      EXPECT_TRUE(reads_it) << to_string(settled.error());
      EXPECT_TRUE(loaded->tensors().is_untouched());
      continue;
    }
    props::Outcome outcome{expected->completed, loaded->tensors().outputs()};
    for (std::size_t index = 0; index < outcome.outputs.size(); ++index)
      outcome.outputs[index].tensor = expected->outputs[index].tensor;
    EXPECT_EQ(check_result(program, expected, outcome), std::nullopt);
  }
}

TEST(Export, GeneratedProgramsWithAWrongDirectionAreRightOrRefused) {
  const TemporaryDirectory directory;
  for_each_export_seed(3, [&](std::uint64_t seed) {
    props::Choices choices(seed);
    const props::Program program = generate_program(choices);
    ASSERT_TRUE(save(value_or_throw(export_program(program, seed % 2 == 0)), directory / "scene"));
    TestSources scene(directory / "scene/program.json");
    scene.toolchain = {.flags = {"-O0"}, .cache = directory / "cache"};
    for (std::size_t tensor = 0; tensor < program.tensors.size(); ++tensor) {
      SCOPED_TRACE(program.tensors[tensor].name);
      if (program.tensors[tensor].direction == Direction::kInOut)
        expect_right_or_refused(program, tensor, scene);
    }
  });
}

TEST(Export, ACopyOfUnwrittenMemoryIsNotTakenForNoWrite) {
  const TemporaryDirectory directory;
  // Element 1 of the first tensor and element 0 of the second start with the same strong poison.
  const props::Program program = value_or_throw(props::parse_program(R"({"version": 1, "tensors": [
      {"name": "a", "dtype": "i32", "shape": [2], "direction": "inout", "fill": 7},
      {"name": "b", "dtype": "i32", "shape": [1], "direction": "out"}],
      "tasks": [{"kernel": "copy", "args": ["a[1]", "b"]}]})"));
  ASSERT_TRUE(save(value_or_throw(export_program(program, false)), directory / "scene"));
  TestSources scene(directory / "scene/program.json");
  scene.toolchain = {.flags = {"-O0"}, .cache = directory / "cache"};
  scene.program.tensors[0].direction = Direction::kOut;
  const Result<pto::Settlement> settled = pto::run_and_settle(scene.load()->executable(), {});
  ASSERT_FALSE(settled);
  EXPECT_THAT(to_string(settled.error()),
              testing::HasSubstr(R"(reads elements of "a" that nothing has written)"));
}

}  // namespace
}  // namespace lockstep::conformance
