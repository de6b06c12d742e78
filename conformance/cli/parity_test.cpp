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
  const Json used = succeed(words).at("allowed_differences");
  EXPECT_EQ(used.at("wide-sync-start"), 0);
  EXPECT_EQ(used.at("core-count-query"), 1);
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
  EXPECT_EQ(Json::parse(read(saved)).at("trials").at(0).at("program").at("tasks").size(), 1U);
  const std::string replay = mismatch.at("replay");
  const Finished again = shell(replay);
  EXPECT_EQ(again.status, 1);
  const std::string report = mismatch.at("report");
  EXPECT_THAT(again.out, HasSubstr(report.substr(0, report.find('\n'))));
}

TEST_F(ParityCommand, ItTriesTheNamedRuntimeAndRings) {
  const std::string words = "parity examples/vector.json --window 1";
  EXPECT_THAT(lockstep(words).out, HasSubstr("rightly does not fit these rings"));
  EXPECT_THAT(lockstep(words + " --runtime hbg").out, HasSubstr(": completed 5\n"));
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

class Shards : public CommandTest {
 protected:
  // Writes 1.json, 2.json and so on.
  void run_shards(const std::string& words, int first, int count) const {
    for (int number = first; number < first + count; ++number) {
      const std::string flags =
          " --jobs 2 --json --shard " + std::to_string(number) + "/" + std::to_string(count);
      write(std::to_string(number) + ".json", lockstep(words + flags).out);
    }
  }

  std::string campaign_ = "parity examples/vector.json examples/mix-stamp.json --random 30";
};

TEST_F(Shards, MergeToTheUnshardedResultWhetherCountedFromZeroOrOne) {
  run_shards(campaign_, 1, 3);
  EXPECT_EQ(succeed("merge 3.json 1.json 2.json --junit all.xml"), succeed(campaign_));
  EXPECT_THAT(read("all.xml"), HasSubstr(R"(tests="3" failures="0")"));
  run_shards(campaign_, 0, 2);
  EXPECT_EQ(lockstep("merge 0.json 1.json").out, lockstep(campaign_).out);
}

TEST_F(Shards, KeepTheirMismatches) {
  const std::string failing = "parity examples/vector.json examples/mix-stamp.json --backend false";
  run_shards(failing, 1, 2);
  const Finished merged = lockstep("merge 1.json 2.json --json");
  EXPECT_EQ(merged.status, 1);
  EXPECT_EQ(merged.json().at("mismatches").size(), 2U);
  EXPECT_EQ(merged.json(), lockstep(failing + " --json").json());
}

TEST_F(Shards, MustAllBeThereOnceAndOfOneCampaign) {
  run_shards(campaign_, 1, 2);
  expect_failure("merge 1.json", 2, "invalid-argument", "shard 2/2 is missing");
  expect_failure("merge 1.json 2.json 1.json", 2, "invalid-argument", "shard 1/2 is repeated");
  expect_failure("merge 1.json 2.json --junit 2.json", 2, "invalid-argument", "overwrite");
  expect_failure("merge 1.json absent.json", 2, "io-error", "absent.json");
  expect_failure("merge 1.json examples/vector.json", 2, "invalid-argument", "is not a result");
  write("cut.json", read("2.json").substr(0, 200));
  expect_failure("merge 1.json cut.json", 2, "invalid-argument", "is not a result");
  for (const std::string& other :
       {campaign_ + " --seed 2 --shard 2/2", campaign_ + " --shard 2/3",
        std::string(
            "parity examples/vector.json examples/early-exit.json --random 30 --shard 2/2")}) {
    write("other.json", lockstep(other + " --json").out);
    expect_failure("merge 1.json other.json", 2, "invalid-argument", "different campaigns");
  }
  for (const std::string bad : {"--shard 3/2", "--shard 0/0", "--shard 1", "--jobs 0"})
    expect_failure("parity " + bad, 2, "invalid-argument", bad.substr(0, 6));
}

class Backend : public CommandTest {
 protected:
  // The one mismatch of a backend that misbehaves so on any program with a matmul.
  [[nodiscard]] Json mismatch_of(const std::string& misbehaviour,
                                 const std::string& flags = "") const {
    write("it's a mock", "if grep -q matmul \"$1\"; then " + misbehaviour +
                             "; else exec ./lockstep run --json --threads 1 \"$1\"; fi");
    write("product.json", R"({"version": 1, "tensors": [
        {"name": "a", "dtype": "f32", "shape": [1, 1], "direction": "in", "fill": 1},
        {"name": "c", "dtype": "f32", "shape": [1, 1], "direction": "inout", "fill": 0}],
        "tasks": [{"kernel": "copy", "args": ["a", "c"]},
                  {"kernel": "matmul", "args": ["a", "a", "c"]},
                  {"kernel": "mul", "args": ["a", "c", "c"]}]})");
    const Finished finished = shell(
        R"x(mkdir -p '$(touch no) ;'; TMPDIR='$(touch no) ;' ./lockstep parity product.json )x"
        R"(--json --backend "sh \"it's a mock\"" )" +
        flags);
    EXPECT_EQ(finished.status, 1) << finished.out;
    EXPECT_FALSE(exists(path("no")));
    EXPECT_TRUE(is_empty(path("$(touch no) ;")));
    return finished.json().at("mismatches").at(0);
  }
};

TEST_F(Backend, LockstepItselfIsOne) {
  const Json report = succeed("parity --random 40 --jobs 2 --backend './lockstep run --json'");
  EXPECT_GT(report.at("scenes"), 10);
  EXPECT_GT(report.at("programs"), 50);
  EXPECT_GT(report.at("refused"), 0);
  EXPECT_EQ(report.at("skipped"), 0);
}

TEST_F(Backend, MayBeEitherChipUnlessOneIsNamed) {
  write("query.json", R"({"version": 1,
      "tensors": [{"name": "n", "dtype": "i32", "shape": [1], "direction": "out"}],
      "tasks": [{"set": "n", "value": {"query": "clusters"}}]})");
  const std::string words = "parity query.json --backend './lockstep run --arch a5 --json'";
  EXPECT_EQ(lockstep(words).status, 0);
  EXPECT_EQ(lockstep(words + " --arch a5").status, 0);
  EXPECT_THAT(lockstep(words + " --arch a2a3").out, HasSubstr("is 36, not 24"));
}

TEST_F(Backend, MayBeEitherRuntimeUnlessOneIsNamed) {
  write("late.json", R"({"version": 1,
      "tensors": [{"name": "n", "dtype": "i32", "shape": [1], "direction": "out"}],
      "tasks": [{"kernel": "fill", "args": ["n"], "scalars": [1]}, {"set": "n", "value": 2}]})");
  const std::string words = "parity late.json --backend './lockstep run --runtime tmr --json'";
  EXPECT_EQ(lockstep(words).status, 0);
  EXPECT_EQ(lockstep(words + " --runtime tmr").status, 0);
  EXPECT_THAT(lockstep(words + " --runtime hbg").out, HasSubstr("[wrong-verdict] it ran the"));
  EXPECT_THAT(lockstep("parity late.json").out, HasSubstr("each runtime matches the interpreter"));
}

TEST_F(Backend, IsNeverGivenWhatItLacks) {
  write("plain", R"x(! grep -Eq '"(graphs|if|f16|scope)"' "$1" && ./lockstep run --json "$1")x");
  const std::string words = "parity --backend 'sh plain' --backend-features ";
  const Json report = succeed(words + "all,-graphs,-predicates,-f16,-scopes --random 20 --junit r");
  EXPECT_GT(report.at("missing_features").at("graphs"), 0);
  EXPECT_GT(report.at("programs"), 20);
  EXPECT_THAT(read("r"), HasSubstr(R"(<skipped message="it needs graphs"/>)"));
  expect_failure(words + "none examples/early-exit.json", 2, "invalid-argument", "nothing was");
  expect_failure(words + "graph", 2, "invalid-argument", R"(no feature "graph")");
}

TEST_F(Backend, AWrongResultIsShrunkSavedAndReplayed) {
  const Json mismatch = mismatch_of(R"(./lockstep run --json "$1" | sed 's/\[1.0/[1.5/')");
  EXPECT_EQ(mismatch.at("claim"), "wrong-result");
  const std::filesystem::path saved =
      *std::filesystem::directory_iterator(path("lockstep-findings"));
  EXPECT_EQ(Json::parse(read(saved)).at("tasks").size(), 1U);
  const Finished again = shell(mismatch.at("replay"));
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.out, HasSubstr(R"(element 0 of "c" is 1.5, not 1)"));
}

TEST_F(Backend, EachWayOfFailingIsNamed) {
  for (const auto& [misbehaviour, claim, phrase] : std::vector<std::array<std::string, 3>>{
           {"echo dying >&2; kill -KILL $$", "backend-crash", "dying"},
           {"exit 9", "backend-crash", "status 9"},
           {R"(printf 'garbage \377')", "backend-protocol", "garbage"},
           {"yes", "backend-protocol", "more than any result"},
           {R"(echo '{"ok": true, "completed": 3, "tensors": {"c": []}}')", "backend-protocol",
            "a flat list of 1 values"},
           {R"(./lockstep run --json "$1"; exit 1)", "backend-protocol", "status 1"},
           {R"(echo '{"ok": false, "error": {"code": "busy"}}'; exit 1)", "wrong-verdict", "busy"},
       }) {
    const Json mismatch = mismatch_of(misbehaviour);
    EXPECT_EQ(mismatch.at("claim"), claim) << misbehaviour;
    EXPECT_THAT(mismatch.at("report").get<std::string>(), HasSubstr(phrase));
  }
}

TEST_F(Backend, OneThatHangsTimesOut) {
  ASSERT_EQ(shell("mkfifo never").status, 0);
  EXPECT_EQ(mismatch_of("cat never", "--backend-timeout 0.05").at("claim"), "backend-timeout");
}

TEST_F(Backend, WrongUsageIsNoMismatch) {
  expect_failure("parity --backend ./absent", 2, "invalid-argument", "cannot run the backend");
  expect_failure("parity --backend true --threads 2", 2, "invalid-argument", "--threads");
  expect_failure("parity --backend-timeout 1", 2, "invalid-argument", "--backend");
  expect_failure("parity --backend ' '", 2, "invalid-argument", "--backend");
}

}  // namespace
}  // namespace lockstep::conformance
