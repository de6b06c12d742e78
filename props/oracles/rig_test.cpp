#include "props/oracles/rig.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "props/program/file.h"
#include "props/program/limits.h"
#include "props/reference/test_support.h"

namespace lockstep::props {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Program on_x(const std::string& tasks, const std::string& graphs = "") {
  return parsed(program_json(
      tensor_json("x", "f32", "[4]", "inout", R"("data": [0.1, 1e7, -1e7, 0.3])"), tasks, graphs));
}

// "ok", or the mismatch.
std::string examined(Rig& rig, const Program& program, std::uint64_t seed = 1) {
  const std::optional<Mismatch> mismatch = rig.examine(program, seed);
  return mismatch ? to_string(*mismatch) : "ok";
}

TEST(Rig, FindsEveryExampleSound) {
  Rig rig;
  for (const auto& entry : std::filesystem::directory_iterator(LOCKSTEP_CORPUS_DIR "/examples")) {
    if (entry.path().extension() != ".json" || entry.path().stem().has_extension()) continue;
    EXPECT_EQ(examined(rig, read_program(entry.path()).value()), "ok") << entry.path();
  }
  EXPECT_GE(rig.programs_tried(), 10);
}

TEST(Rig, CountsAnExcuseOnlyWhenTheChipsDiffer) {
  Rig rig;
  const auto excuses_after = [&](const std::string& more, const std::string& graphs = "") {
    EXPECT_EQ(examined(rig, on_x(task_json("fill", R"("x")", more), graphs)), "ok");
    return std::vector(rig.excuses_used().begin(), rig.excuses_used().begin() + 2);
  };
  const std::string query = R"("scalars": [{"query": "clusters"}])";
  EXPECT_THAT(excuses_after(R"("scalars": [1], "blocks": 48, "sync_start": true)"),
              ElementsAre(0, 0));
  EXPECT_THAT(excuses_after(R"("scalars": [1])",
                            graph_json("uncalled", R"("p")", task_json("fill", R"("p")", query))),
              ElementsAre(0, 0));
  EXPECT_THAT(excuses_after(R"("scalars": [1], "blocks": 49, "sync_start": true)"),
              ElementsAre(1, 0));
  EXPECT_THAT(excuses_after(query), ElementsAre(1, 1));
  EXPECT_THAT(excuses_after(R"("scalars": [1], "blocks": "clusters")"), ElementsAre(1, 2));
}

TEST(Rig, HasNoExcuseForOtherWideTasks) {
  for (const char* more : {R"("blocks": 999)", R"("blocks": 48, "sync_start": true)"}) {
    EXPECT_EQ(find_allowed_difference(on_x(task_json("roll", R"("x")", more))), std::nullopt);
  }
}

TEST(Rig, ThePageOfAllowedDifferencesIsUpToDate) {
  EXPECT_THAT(read_file(LOCKSTEP_CORPUS_DIR "/../docs/parity.md", kMaxFileBytes).value(),
              HasSubstr("\n\n" + allowed_differences_markdown() + "\n"))
      << "Put this table in docs/parity.md:\n"
      << allowed_differences_markdown();
}

TEST(Rig, BlamesARaceForWhatItCauses) {
  const Program racy =
      on_x(manual_json(joined({task_json("fill", R"("x")", R"("scalars": [1])"),
                               task_json("fill", R"("x")", R"("scalars": [2])")})));
  Rig rig({.schedules = 16, .threads = std::nullopt});
  EXPECT_THAT(examined(rig, racy), testing::AllOf(testing::StartsWith("[no-race]"),
                                                  HasSubstr("task 1 touches what task 0 does")));
}

TEST(Rig, AcceptsEveryOrderOfFloatReductions) {
  const auto add = [](const std::string& term) {
    return task_json("reduce_add", R"("p[0]", ")" + term + '"');
  };
  const Program program =
      on_x(joined({call_json("sum", R"("x")"), task_json("mul", R"("x[0]", "x[3]", "x[1]")")}),
           graph_json("sum", R"("p")", joined({add("p[1]"), add("p[2]"), add("p[3]")})));
  Rig rig({.schedules = 16});
  EXPECT_EQ(examined(rig, program), "ok");
}

TEST(Rig, AgreesOnEachSideOfTheLimitsOfCalls) {
  Rig rig;
  const std::string leaf = task_json("roll", R"("p")");
  std::string scopes = call_json("NEXT", R"("p")");
  for (std::size_t depth = 0; depth < kMaxScopeDepth; ++depth) scopes = scope_json("", scopes);
  for (const Program& program :
       {call_chain(64, call_json("NEXT", R"("p")"), leaf), call_chain(64, scopes, leaf),
        call_chain(65, call_json("NEXT", R"("p")"), leaf),
        call_chain(5000, call_json("NEXT", R"("p")"), leaf),
        call_chain(40, joined({call_json("NEXT", R"("p")"), call_json("NEXT", R"("p")")}), leaf),
        call_chain(3, call_json("NEXT", R"("p[1:]")"), call_json("g0", R"("p")")),
        wide_call(128, 64), wide_call(129, 64), wide_call(128, 65)}) {
    EXPECT_EQ(examined(rig, program), "ok");
  }
}

TEST(Inference, ALooseWriteMeetsAViewThatItsOwnTaskBrings) {
  // The third task writes all of x loosely and reads a new view of it. The fourth must wait for it.
  const Program program = on_x(R"({"kernel": "fill", "args": ["x[2:]"], "scalars": [0]},
      {"kernel": "fill", "args": ["x"], "scalars": [0]},
      {"kernel": "fill", "args": ["x"], "scalars": [1], "if": ["x[3]", ">=", 0], "no_dep": [0]},
      {"kernel": "copy", "args": ["x[3]", "x[0]"], "no_dep": [1]})");
  const std::optional<Mismatch> mismatch = Rig().examine(program, 1, Claim::kExactOrder);
  EXPECT_EQ(mismatch ? to_string(*mismatch) : "", "");
}

}  // namespace
}  // namespace lockstep::props
