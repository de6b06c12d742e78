#include <map>
#include <set>

#include "conformance/cli/test_support.h"
#include "props/program/npy.h"

namespace lockstep::conformance {
namespace {

using Diagnostics = CommandTest;
using testing::Not;

constexpr const char* kHostileName = "=1+1 ../../x</script><!--<img src=x onerror=alert(1)>";

// The object that a page's script reads.
Json data_of(const std::string& page) {
  const std::string opening = R"(type="application/json">)";
  const std::size_t start = page.find(opening) + opening.size();
  return Json::parse(page.substr(start, page.find('<', start) - start));
}

TEST_F(Diagnostics, TheGraphIsTheSameOnEachChipAndRuntime) {
  const std::string run = "run examples/nested-graphs.json ";
  ASSERT_EQ(lockstep(run + "--deps first.json --dot first.dot").status, 0);
  ASSERT_EQ(
      lockstep(run + "--deps second.json --dot second.dot --arch a5 --seed 2 --runtime tmr").status,
      0);
  EXPECT_EQ(read("first.json"), read("second.json"));
  EXPECT_EQ(read("first.dot"), read("second.dot"));
  const Json graph = Json::parse(read("first.json"));
  EXPECT_EQ(graph.at("tasks").size(), 22U);
  const Json& reason = graph.at("edges").at(0).at("reasons").at(0);
  EXPECT_EQ(reason.at("cause"), "read-after-write");
  EXPECT_EQ(graph.at("tensors").at(reason.at("tensor").get<std::size_t>()).at("name"), "sums");
}

TEST_F(Diagnostics, ADumpNamesItsFilesByNumber) {
  write_fill_program("p.json", "../../x", 2);
  ASSERT_EQ(lockstep("run p.json --dump-args new/dump --dump-kernel fill --dump-kernel add").status,
            0);
  const Json task = Json::parse(read("new/dump/manifest.json")).at("tasks").at(0);
  EXPECT_EQ(task.at("name"), "../../x");
  EXPECT_EQ(task.at("scalars"), Json::array({7}));
  EXPECT_EQ(task.at("args").at(0).at("after"), "task0_arg0_after.npy");
  const std::array<float, 2> sevens{7, 7};
  EXPECT_THAT(props::parse_npy(read("new/dump/task0_arg0_after.npy"), DType::kF32, {2}).value(),
              testing::ElementsAreArray(std::as_bytes(std::span(sevens))));
  expect_failure("run p.json --dump-args p.json/dump", 2, "io-error", "p.json/dump");
  expect_failure("run p.json --dump-args d --dump-kernel fil", 2, "invalid-argument", "fil");
  expect_failure("run p.json --dump-kernel fill", 2, "invalid-argument", "--dump-args");
}

TEST_F(Diagnostics, NoOutputOverwritesTheProgramOrAnother) {
  write_fill_program("manifest.json", "x", 1);
  const std::string program = read("manifest.json");
  for (const std::string flags : {"--deps manifest.json", "--stats ./manifest.json",
                                  "--dump-args .", "--dot same --trace ./same"}) {
    expect_failure("run manifest.json " + flags, 2, "invalid-argument", "overwrite");
  }
  expect_failure("report manifest.json -o manifest.json", 2, "invalid-argument", "overwrite");
  EXPECT_EQ(read("manifest.json"), program);
}

TEST_F(Diagnostics, NamesStayTextInThePage) {
  write_fill_program("p.json", kHostileName, 1);
  EXPECT_EQ(succeed("report p.json -o page.html --against interpreter").at("page"), "page.html");
  const std::string page = read("page.html");
  EXPECT_THAT(page, Not(HasSubstr("<img")));
  EXPECT_THAT(data_of(page).at("strings"), testing::Contains(kHostileName));
  EXPECT_EQ(data_of(page).at("remark"), "agrees with the interpreter");
}

constexpr const char* kOneOfEach = R"({"version": 1,
  "tensors": [{"name": "x", "dtype": "i32", "shape": [8], "direction": "out"},
              {"name": "y", "dtype": "i32", "shape": [8], "direction": "out"}],
  "graphs": {"step": {"params": ["p"], "tasks": [{"kernel": "roll", "args": ["p"], "blocks": 2,
                                                  "sync_start": true}]}},
  "tasks": [
    {"scope": {"tasks": [{"kernel": "fill", "args": ["x"], "scalars": [1]},
                         {"kernel": "copy_async", "args": ["x", "y"]}]}},
    {"kernel": "fill", "args": ["x"], "scalars": [2], "if": ["y[0]", "<", 0]},
    {"dummy": {}},
    {"graph": "step", "args": ["y"]}]})";

// The names of a trace's events, by lane without its number. Checks what viewers need: the spans of
// a lane do not overlap, and each end of an arrow lies in one.
std::map<std::string, std::set<std::string>> lanes_of(const Json& trace) {
  std::map<int, std::string> names;
  std::map<int, std::vector<std::pair<double, double>>> spans;
  std::map<std::string, std::set<std::string>> lanes;
  std::map<int, std::string> arrows;
  for (const Json& event : trace.at("traceEvents")) {
    const std::string phase = event.at("ph");
    const int lane = event.at("tid");
    if (phase == "M") {
      const std::string name = event.at("args").at("name");
      names[lane] = name.substr(0, name.find(' '));
      continue;
    }
    const double time = event.at("ts");
    if (phase == "s" || phase == "f") {
      arrows[event.at("id")] += phase;
      EXPECT_THAT(spans[lane],
                  testing::Contains(testing::Pair(testing::Le(time), testing::Gt(time))));
      lanes["arrows"].insert(event.at("name"));
      continue;
    }
    EXPECT_GE(time + 1e-6, spans[lane].empty() ? 0 : spans[lane].back().second);
    spans[lane].emplace_back(time, time + event.value("dur", 0.0));
    lanes[names.at(lane)].insert(event.at("name"));
  }
  EXPECT_THAT(arrows, testing::Each(testing::Pair(testing::_, "sf")));
  return lanes;
}

TEST_F(Diagnostics, ATraceHasEveryLaneOnEachChipInBothRuntimes) {
  using testing::ElementsAre;
  write("p.json", kOneOfEach);
  for (const std::string flags : {"--seed 1", "--arch a5 --threads 2", "--runtime tmr --threads 2",
                                  "--arch a5 --runtime tmr --seed 1"}) {
    SCOPED_TRACE(flags);
    ASSERT_EQ(succeed("run p.json --trace t " + flags).at("completed"), 5);
    auto lanes = lanes_of(Json::parse(read("t")));
    EXPECT_THAT(lanes["orchestrator"], testing::Contains("submit"));
    EXPECT_THAT(lanes["resolver"], ElementsAre("async_poll", "resolve"));
    EXPECT_THAT(lanes["scheduler"], ElementsAre("complete", "dispatch", "drain", "graph_prepare"));
    EXPECT_THAT(lanes["without"], ElementsAre("dummy", "predicated off: fill"));
    EXPECT_THAT(lanes["graph"], ElementsAre("step"));
    EXPECT_THAT(lanes["cluster"], ElementsAre("copy_async", "fill", "roll"));
    EXPECT_THAT(lanes["arrows"], testing::Contains("read-after-write"));
  }
}

TEST_F(Diagnostics, StatisticsGiveEachRingAndScope) {
  write("p.json", kOneOfEach);
  expect_failure("run p.json --runtime tmr --window 9,1,9,9 --stats failed", 1, "deadlock");
  EXPECT_EQ(Json::parse(read("failed")).at("rings").at(1).at("needed").at("slots"), 2);
  ASSERT_EQ(lockstep("run p.json --runtime tmr --seed 1 --stats s").status, 0);
  const Json statistics = Json::parse(read("s"));
  EXPECT_EQ(statistics.at("clock"), "simulated");
  EXPECT_EQ(statistics.at("scopes").at(0).at("most_tasks"), 2);
  EXPECT_EQ(statistics.at("scope_events").size(), 2U);
  EXPECT_EQ(statistics.at("critical_path").back().at("name"), "roll");
}

TEST_F(Diagnostics, ThePmuFileIsMarkedAndHoldsNoFormula) {
  write_fill_program("p.json", "=cmd|\"x\",1", 3);
  for (const auto& [arch, ending] :
       {std::pair("a2a3", ",1,0,0,12,0,0,0\n"), std::pair("a5", ",1,0,0,12,0,0,0,0,1\n")}) {
    ASSERT_EQ(lockstep(std::string("run p.json --pmu pmu.csv --arch ") + arch).status, 0);
    EXPECT_THAT(read("pmu.csv"), HasSubstr(std::string("\nsimulated ") + arch + ",host,"));
    EXPECT_THAT(read("pmu.csv"), HasSubstr(R"(,"'=cmd|""x"",1","fill",0,aiv0,)"));
    EXPECT_THAT(read("pmu.csv"), testing::EndsWith(ending));
  }
}

TEST_F(Diagnostics, ADeadlockHasATraceAndAPageThatMarksItsCause) {
  for (const std::string runtime : {"hbg", "tmr"}) {
    const std::string program = "examples/unsatisfied-await.json --runtime " + runtime;
    expect_failure("run " + program + " --trace t", 1, "deadlock");
    EXPECT_THAT(lanes_of(Json::parse(read("t")))["cluster"], testing::ElementsAre("await"));
    expect_failure("report " + program + " -o page", 1, "deadlock");
    EXPECT_EQ(data_of(read("page")).at("notes").at(0).at("tasks"), Json::array({0}));
  }
}

TEST_F(Diagnostics, APageShowsWhereVerdictsDiffer) {
  write("p.json", R"({"version": 1,
    "tensors": [{"name": "x", "dtype": "i32", "shape": [64], "direction": "out"}],
    "tasks": [{"kernel": "fill", "args": ["x"], "scalars": [1]},
              {"kernel": "roll", "args": ["x"], "blocks": 60, "sync_start": true}]})");
  expect_failure("report p.json -o page --arch a5 --against a2a3", 1, "parity-mismatch",
                 "a5 hbg completes 2 tasks, and a2a3 hbg fails with sync-start-too-wide");
  EXPECT_EQ(data_of(read("page")).at("notes").at(0).at("tasks"), Json::array({1}));
}

TEST_F(Diagnostics, APageMarksBothTasksOfARace) {
  write("p.json", R"({"version": 1,
    "tensors": [{"name": "x", "dtype": "i32", "shape": [4], "direction": "out"}],
    "tasks": [{"dummy": {}}, {"kernel": "fill", "args": ["x"], "scalars": [1]},
              {"kernel": "fill", "args": ["x"], "scalars": [2], "no_dep": [0]}]})");
  expect_failure("report p.json -o page --check", 1, "race");
  EXPECT_EQ(data_of(read("page")).at("notes").at(0).at("tasks"), Json::array({1, 2}));
  EXPECT_EQ(succeed("report examples/vector.json -o page --check").at("ok"), true);
}

// The interpreter has no timeout, so with this one any kernel that runs is a mismatch.
TEST_F(Diagnostics, ACaseHasAPage) {
  const std::string saved = lockstep("search --kernel-timeout 1e-9 --json").json().at("case");
  expect_failure("report --case " + saved + " -o page", 1, "parity-mismatch", "kernel-timeout");
  const Json notes = data_of(read("page")).at("notes");
  EXPECT_EQ(notes.at(0).at("tasks").size(), 1U);
  EXPECT_EQ(notes.at(1).at("code"), "broken-claim");
  expect_failure("report --case " + saved + " -o " + saved, 2, "invalid-argument", "overwrite");
  expect_failure("report --case " + saved + " -o page --seed 1", 2, "invalid-argument", "excludes");
  expect_failure("report --case examples/vector.json -o page", 2, "invalid-program", "not a case");
}

TEST_F(Diagnostics, ARefusedProgramHasAPage) {
  expect_failure("report examples/tiled-bgemm-declared-out.json -o page.html", 1,
                 "uninitialized-read");
  EXPECT_EQ(data_of(read("page.html")).at("notes").at(0).at("code"), "uninitialized-read");
  expect_failure("report examples/vector.json -o wrong.html --aicpu-threads 5", 2,
                 "invalid-argument");
  expect_failure("report examples/vector.json -o wrong.html --against a6", 2, "invalid-argument");
  EXPECT_FALSE(exists(path("wrong.html")));
}

}  // namespace
}  // namespace lockstep::conformance
