#include "conformance/cli/test_support.h"
#include "conformance/scenes/scene.h"

namespace lockstep::conformance {
namespace {

using ParityCommand = CommandTest;

TEST_F(ParityCommand, WithNoFilesItRunsTheScenes) {
  const Json report = succeed("parity --random 20 --seed 3 --junit report.xml");
  EXPECT_EQ(report.at("ok"), true);
  EXPECT_EQ(report.at("scenes"), built_in_scenes().size());
  EXPECT_EQ(report.at("programs"), 20);
  EXPECT_GT(report.at("refused"), 0);
  EXPECT_GT(report.at("schedules"), 100);
  EXPECT_EQ(report.at("mismatches"), Json::array());
  EXPECT_THAT(read("report.xml"), HasSubstr(R"(failures="0")"));
  EXPECT_THAT(read("report.xml"), HasSubstr(R"(name="bgemm")"));
  EXPECT_FALSE(exists(path("lockstep-findings")));
}

TEST_F(ParityCommand, ARefusalOnAllSidesIsParity) {
  const std::string words = "parity examples/vector.json examples/tiled-bgemm-declared-out.json";
  const Json report = succeed(words);
  EXPECT_EQ(report.at("scenes"), 0);
  EXPECT_EQ(report.at("programs"), 2);
  EXPECT_EQ(report.at("refused"), 1);
  EXPECT_THAT(lockstep(words).out, HasSubstr("all sides refuse it alike: uninitialized-read"));
}

TEST_F(ParityCommand, ItSaysWhichAllowedDifferencesItUsed) {
  write("query.json", R"({"version": 1,
      "tensors": [{"name": "n", "dtype": "i32", "shape": [1], "direction": "out"}],
      "tasks": [{"set": "n", "value": {"query": "clusters"}}]})");
  const std::string words = "parity examples/vector.json query.json";
  EXPECT_EQ(succeed(words).at("allowed_differences"),
            Json({{"wide-sync-start", 0}, {"core-count-query", 1}}));
  EXPECT_THAT(lockstep(words).out, HasSubstr("allowed difference core-count-query (programs: 1)"));
}

// The interpreter has no timeout, so this one makes every valid program a mismatch.
TEST_F(ParityCommand, AMismatchIsShrunkSavedAndReplayed) {
  const Finished first = lockstep(
      "parity examples/tiled-bgemm.json --seed 9 --threads 3 --aicpu-threads 2 "
      "--kernel-timeout 1e-9 --findings \"it's here\" --junit report.xml --json");
  EXPECT_EQ(first.status, 1);
  EXPECT_EQ(first.json().at("ok"), false);
  EXPECT_EQ(first.json().at("error").at("code"), "parity-mismatch");
  EXPECT_EQ(first.json().at("programs"), 1);
  EXPECT_THAT(read("report.xml"), HasSubstr(R"(failures="1")"));
  const Json mismatch = first.json().at("mismatches").at(0);
  EXPECT_EQ(mismatch.at("name"), "examples/tiled-bgemm.json");
  EXPECT_EQ(mismatch.at("claim"), "sequential-meaning");

  const std::filesystem::path saved = *std::filesystem::directory_iterator(path("it's here"));
  EXPECT_EQ(Json::parse(read(saved)).at("tasks").size(), 1U);
  const std::string replay = mismatch.at("replay");
  EXPECT_THAT(replay,
              testing::EndsWith(" --seed 9 --threads 3 --aicpu-threads 2 --kernel-timeout 1e-09"));
  const Finished again = shell(replay);
  EXPECT_EQ(again.status, 1);
  const std::string report = mismatch.at("report");
  EXPECT_THAT(again.out, HasSubstr(report.substr(0, report.find("replay: "))));
}

TEST_F(ParityCommand, TheEnvironmentMayNameTheFindingsDirectory) {
  EXPECT_EQ(shell("LOCKSTEP_FINDINGS=kept ./lockstep parity examples/vector.json "
                  "--kernel-timeout 1e-9")
                .status,
            1);
  EXPECT_FALSE(is_empty(path("kept")));
}

TEST_F(ParityCommand, FileProblemsAreClearErrors) {
  expect_failure("parity examples/vector.json absent.json", 2, "io-error", "absent.json");
  expect_failure("parity examples/vector.json --junit absent/r.xml", 2, "io-error", "absent/r.xml");
  expect_failure("parity examples/vector.json --junit absent/r.xml --kernel-timeout 1e-9", 1,
                 "parity-mismatch", "absent/r.xml");
  write_fill_program("large.json", "x", (std::uint64_t{1} << 28) + 1);
  expect_failure("parity large.json", 1, "out-of-memory", "too large to compare");
}

}  // namespace
}  // namespace lockstep::conformance
