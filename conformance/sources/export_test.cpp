#include "conformance/sources/export.h"

#include "conformance/sources/source_check.h"
#include "conformance/sources/test_support.h"
#include "props/generate/generator.h"
#include "props/oracles/results.h"
#include "props/program/writer.h"

namespace lockstep::conformance {
namespace {

using testing::HasSubstr;

// The kernels are the same in every export, so with one directory they are compiled once.
void expect_export_means_the_same(const props::Program& program, bool keeps_graphs,
                                  const TemporaryDirectory& directory) {
  const Exported exported = value_or_throw(export_program(program, keeps_graphs));
  ASSERT_TRUE(save(exported, directory / "scene"));
  TestSources scene(directory / "scene/program.json");
  scene.toolchain = {.flags = {"-O0"}, .cache = directory / "cache"};
  for (const Arch* arch : architectures()) {
    const props::Verdict expected = props::interpret(program, *arch);
    ASSERT_TRUE(expected);
    const std::unique_ptr<SourceProgram> loaded = scene.load(*arch);
    for (const RunOptions& options : all_ways_to_run()) {
      loaded->tensors().reset();
      const pto::Settlement settled =
          value_or_throw(pto::run_and_settle(loaded->executable(), options));
      EXPECT_EQ(settled.report.completed, exported.completed);
      props::Outcome outcome{expected->completed, loaded->tensors().outputs()};
      ASSERT_EQ(outcome.outputs.size(), expected->outputs.size());
      for (std::size_t index = 0; index < outcome.outputs.size(); ++index) {
        outcome.outputs[index].tensor = expected->outputs[index].tensor;
      }
      ASSERT_EQ(check_result(program, expected, outcome), std::nullopt) << arch->name;
    }
  }
  // Lockstep infers more than the reference, so only the checker can tell that no edge is missing.
  const std::unique_ptr<SourceProgram> loaded = scene.load();
  for (const Finding& finding : check_sources(loaded->executable(), {.portable = true}).findings) {
    EXPECT_THAT(finding.code, testing::AnyOf(codes::kPortableCacheLine, codes::kPortableLimit))
        << finding;
  }
}

TEST(Export, GeneratedProgramsEqualTheInterpreter) {
  const TemporaryDirectory directory;
  for_each_export_seed(4, [&](std::uint64_t seed) {
    props::Choices choices(seed);
    expect_export_means_the_same(generate_program(choices), seed % 2 == 0, directory);
  });
}

props::Program program_with(std::string_view tasks) {
  return value_or_throw(props::parse_program(R"({"version": 1, "tensors": [
      {"name": "a\\\nz", "dtype": "i32", "shape": [2], "direction": "inout", "fill": 1},
      {"name": "b", "dtype": "i32", "shape": [2], "direction": "inout", "fill": 2},
      {"name": "c", "dtype": "i32", "shape": [2], "direction": "out"}], "tasks": [)" +
                                             std::string(tasks) + "]}"));
}

TEST(Export, NamesOnlyTheEdgesThatTheReferenceDoesNotInfer) {
  const std::string text = value_or_throw(export_program(program_with(R"(
      {"kernel": "copy", "args": ["b", "c"]},
      {"kernel": "accumulate", "args": ["c", "b"]},
      {"kernel": "fill", "args": ["b"], "scalars": [5]})"),
                                                         false))
                               .files[1]
                               .text;
  EXPECT_THAT(text, HasSubstr("after[] = {id[0], id[1]};"));
  EXPECT_EQ(text.find("set_dependencies"), text.rfind("set_dependencies"));
  EXPECT_THAT(text, testing::Not(HasSubstr("\\\n")));
}

TEST(Export, RefusesAWrongProgramAndOtherPeoplesFiles) {
  EXPECT_EQ(export_program(program_with(""), false).error().code, ErrorCode::kUnwrittenOutput);

  const Exported exported = value_or_throw(
      export_program(program_with(R"({"kernel": "copy", "args": ["b", "c"]})"), false));
  const TemporaryDirectory directory;
  directory.write("scene/orchestration.cpp", "// Mine.");
  EXPECT_THAT(save(exported, directory / "scene").error().message,
              HasSubstr("is not from an export"));
  EXPECT_FALSE(exists(directory / "scene/program.json"));
}

}  // namespace
}  // namespace lockstep::conformance
