#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "conformance/backend/built_in_programs.h"
#include "conformance/backend/process.h"
#include "conformance/backend/restriction.h"
#include "conformance/scenes/scene.h"
#include "props/program/reader.h"
#include "props/program/writer.h"
#include "props/reference/conflicts.h"
#include "runtime/worker/worker.h"

namespace lockstep::conformance {
namespace {

TEST(Features, AListIsReadFromLeftToRight) {
  EXPECT_EQ(parse_features("graphs, mix,f16,-mix").value(), (Features{"graphs", "f16"}));
  for (const char* list : {"none", "all", "f16,graphs", "all,-await,-mix"})
    EXPECT_EQ(to_string(parse_features(list).value()), list);
  EXPECT_FALSE(parse_features("graphs,,mix"));
}

TEST(Features, GeneratedProgramsKeepToThemAndStaySubstantial) {
  constexpr std::uint64_t kEach = 12;
  std::vector<std::string> lists{"none"};
  for (const std::string_view name : all_features()) {
    lists.emplace_back(name);
    lists.push_back("all,-" + std::string(name));
  }
  std::uint64_t seed = 0;
  for (const std::string& list : lists) {
    SCOPED_TRACE(list);
    const Features features = parse_features(list).value();
    std::size_t tasks = 0;
    for (std::uint64_t made = 0; made < kEach; ++made) {
      const props::Program program = generate_within(features, ++seed);
      const props::Verdict verdict = interpret(program);
      EXPECT_THAT(missing_from(features, features_of(program, verdict)), testing::IsEmpty());
      EXPECT_TRUE(props::parse_program(program_text(program)) == program) << seed;
      EXPECT_FALSE(is_built(verdict) && find_race(program)) << seed;
      tasks += tasks_of(program).size();
    }
    EXPECT_GE(tasks, 2 * kEach);
  }
}

TEST(BuiltInPrograms, ASceneMeansWhatItsNamesakeInCppDoes) {
  const std::vector<Scene> scenes = built_in_scenes();
  // The files have room for the widest chip.
  const Arch& arch = *architectures().back();
  for (const auto& [kind, name, text] : built_in_programs()) {
    SCOPED_TRACE(name);
    const props::Program program = props::parse_program(text).value();
    if (kind != CaseKind::kScene) continue;
    const auto scene = std::ranges::find(scenes, name, &Scene::name);
    ASSERT_NE(scene, scenes.end());
    Worker worker(arch);
    SceneResult result = scene->run(worker, {.seed = 1}, SceneMode::kProgram).value();
    const props::Outcome outcome = interpret(program, arch).value();
    EXPECT_EQ(result.verdict, outcome.completed);
    EXPECT_EQ(find_race(program), std::nullopt);
    std::vector<ReturnedTensor> interpreted;
    interpreted.reserve(outcome.outputs.size());
    for (const props::Output& output : outcome.outputs)
      interpreted.push_back({program.tensor(output.tensor).name, output.bytes});
    for (ReturnedTensor& tensor : result.tensors) {
      // The C++ kernels that meet at a barrier also note, behind each line's head, whom they met.
      constexpr std::size_t kLineBytes = 64;
      for (std::size_t at = 0; tensor.name.starts_with("blocks") && at < tensor.bytes.size();
           ++at) {
        if (at % kLineBytes >= sizeof(float)) tensor.bytes[at] = {};
      }
    }
    EXPECT_TRUE(interpreted == result.tensors);
  }
}

TEST(ShellCommand, EndsWithTheCommandThoughItsChildKeepsThePipes) {
  const CommandRun run =
      run_shell_command("tail -f /dev/null & printf %s", "$HOME 'x'", std::chrono::minutes(5), 100)
          .value();
  EXPECT_EQ(run.end, CommandRun::End::kExited);
  EXPECT_EQ(run.out, "$HOME 'x'");
}

}  // namespace
}  // namespace lockstep::conformance
