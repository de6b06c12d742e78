#include "conformance/cli/test_support.h"

namespace lockstep::conformance {
namespace {

class Check : public CommandTest {
 protected:
  void SetUp() override {
    CommandTest::SetUp();
    std::filesystem::create_directory_symlink(LOCKSTEP_CORPUS_DIR "/check", path("check"));
  }

  [[nodiscard]] Json findings(const std::string& words) const {
    const Finished finished = lockstep("check " + words + " --json");
    EXPECT_EQ(finished.status, 1) << finished.out << finished.err;
    EXPECT_EQ(finished.json().at("ok"), false);
    return finished.json().at("findings");
  }
};

TEST_F(Check, ARaceHasLinesAndASeedThatRunReproduces) {
  for (const std::string flags : {"", " --arch a5", " --runtime tmr --window 4"}) {
    const Json found = findings("check/scratch-race.json" + flags);
    ASSERT_EQ(found.size(), 1);
    EXPECT_EQ(found[0].at("code"), "race");
    EXPECT_EQ(found[0].at("accesses").at(0).at("line"), 11);
    EXPECT_EQ(found[0].at("accesses").at(1).at("line"), 12);
    EXPECT_EQ(found[0].at("seed_changes_results"), true);
    const std::string seeded = flags + " --seed " + found[0].at("seed").dump();
    EXPECT_NE(succeed("run check/scratch-race.json" + seeded).at("tensors"),
              succeed("run check/scratch-ordered.json" + seeded).at("tensors"));
    EXPECT_EQ(succeed("check check/scratch-ordered.json --portable" + flags),
              Json::parse(R"({"ok": true, "findings": []})"));
  }
  const Finished text = lockstep("check check/scratch-race.json");
  EXPECT_EQ(text.status, 1);
  EXPECT_THAT(text.out, HasSubstr("at check/scratch-race.json:12\n"));
}

TEST_F(Check, FindingsInAUtf16FileHaveLines) {
  std::string wide = "\xFF\xFE";
  for (const char letter : read("check/scratch-race.json")) wide += {letter, '\0'};
  write("wide.json", wide);
  EXPECT_THAT(lockstep("check wide.json").out, HasSubstr("at wide.json:12\n"));
}

TEST_F(Check, PortabilityIsAskedForAndReachesIntoGraphs) {
  EXPECT_EQ(lockstep("check check/not-portable.json").out, "no findings\n");
  const Json found = findings("check/not-portable.json --portable");
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].at("code"), "portable-order");
  EXPECT_EQ(found[0].at("accesses").at(1).at("path"), Json({0, 1}));
  EXPECT_EQ(found[0].at("accesses").at(1).at("line"), 13);
  EXPECT_EQ(found[1].at("code"), "portable-cache-line");
}

TEST_F(Check, RefusalsAreFindingsAndBadFilesAreNot) {
  EXPECT_EQ(findings("examples/tiled-bgemm-declared-out.json").at(0).at("code"),
            "uninitialized-read");
  EXPECT_EQ(findings("examples/unsatisfied-await.json").at(0).at("code"), "deadlock");
  EXPECT_EQ(findings("examples/vector.json --runtime tmr --window 1").at(0).at("code"), "deadlock");
  expect_failure("check missing.json", 2, "io-error");
  expect_failure("check examples/vector.json --aicpu-threads 5", 2, "invalid-argument");
  expect_failure("check examples/vector.json --sarif no/such/folder", 2, "io-error");
}

TEST_F(Check, SarifPlacesEachFindingInTheFileAsItWasSaved) {
  std::string text = "\xEF\xBB\xBF// \"tasks\": [{\r\n" + read("check/scratch-race.json");
  text.replace(text.find("square0"), 7, "[a](b) {0}");
  write("my race.json", text);
  EXPECT_EQ(lockstep("check 'my race.json' --sarif log.sarif").status, 1);
  const Json log = Json::parse(read("log.sarif"));
  EXPECT_EQ(log.at("version"), "2.1.0");
  EXPECT_EQ(log.at("/runs/0/tool/driver/rules/0/id"_json_pointer), "race");
  const Json result = log.at("/runs/0/results/0"_json_pointer);
  EXPECT_EQ(result.at("level"), "error");
  EXPECT_THAT(result.at("message").at("text").get<std::string>(), HasSubstr("[a] (b) {{0}}"));
  EXPECT_EQ(result.at("/locations/0/physicalLocation"_json_pointer),
            Json::parse(
                R"({"artifactLocation": {"uri": "my%20race.json"}, "region": {"startLine": 13}})"));
  EXPECT_EQ(result.at("/relatedLocations/0/physicalLocation/region/startLine"_json_pointer), 12);

  EXPECT_EQ(lockstep("check check/scratch-ordered.json --sarif log.sarif").status, 0);
  EXPECT_EQ(Json::parse(read("log.sarif")).at("/runs/0/results"_json_pointer), Json::array());
}

}  // namespace
}  // namespace lockstep::conformance
