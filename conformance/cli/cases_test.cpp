#include "conformance/cli/test_support.h"

namespace lockstep::conformance {
namespace {

using CaseCommands = CommandTest;

TEST_F(CaseCommands, ASearchThatFindsNothingSaysHowFarItGot) {
  const Json report = succeed("search --seconds 0.1");
  EXPECT_EQ(report.at("ok"), true);
  EXPECT_GE(report.at("programs"), 1);
  for (const char* key : {"oracle", "tasks", "case"}) EXPECT_TRUE(report.at(key).is_null()) << key;
  EXPECT_FALSE(exists(path("lockstep-findings")));
}

// The interpreter has no timeout, so with this one any kernel that runs is a mismatch.
TEST_F(CaseCommands, AFindingIsSavedShrunkAndReplayed) {
  const Finished found = lockstep("search --kernel-timeout 1e-9 --json");
  EXPECT_EQ(found.status, 1);
  EXPECT_EQ(found.json().at("error").at("code"), "broken-claim");
  EXPECT_EQ(found.json().at("oracle"), "sequential-meaning");
  EXPECT_TRUE(found.json().at("seconds").is_number());
  const std::string saved = found.json().at("case");

  const Finished shrunk = lockstep("shrink '" + saved + "' -o small.json --json");
  EXPECT_EQ(shrunk.status, 1);
  EXPECT_EQ(shrunk.json().at("tasks"), 1);
  const Finished again = lockstep("replay small.json --json");
  EXPECT_EQ(again.status, 1);
  EXPECT_EQ(again.json().at("report"), shrunk.json().at("report"));

  Json mended = Json::parse(read("small.json"));
  mended.at("trials").at(0).at("runs").at(0).erase("kernel_timeout_ns");
  write("mended.json", mended.dump());
  EXPECT_EQ(succeed("replay mended.json").at("ok"), true);
  EXPECT_EQ(succeed("shrink mended.json -o never.json").at("ok"), true);
  EXPECT_FALSE(exists(path("never.json")));
  EXPECT_THAT(lockstep("replay mended.json --deviations 1").out,
              HasSubstr("with up to 1 deviation among"));
}

TEST_F(CaseCommands, AnyBytesAreAFuzzersInputButNotACase) {
  write("crash", "any bytes at all");
  EXPECT_EQ(succeed("shrink --from-fuzzer crash").at("ok"), true);
  expect_failure("replay crash", 2, "invalid-program", "crash");
  expect_failure("replay examples/vector.json", 2, "invalid-program", "not a case file");
  expect_failure("replay absent.json", 2, "io-error", "absent.json");
  expect_failure("search --seconds 0", 2, "invalid-argument", "--seconds");
  expect_failure("search --aicpu-threads 5", 2, "invalid-argument", "AICPU threads");
}

}  // namespace
}  // namespace lockstep::conformance
