// The subcommands that make and run programs: run, gen and bench.
#include <map>
#include <set>

#include "conformance/cli/test_support.h"
#include "conformance/diagnose/chrome_trace.h"

namespace lockstep::conformance {
namespace {

using RunCommand = CommandTest;
using GenCommand = CommandTest;
using BenchCommand = CommandTest;

std::vector<Json> events_of(const Json& trace, std::string_view key, const std::string& value) {
  std::vector<Json> events;
  for (const Json& event : trace.at("traceEvents")) {
    if (event.at(std::string(key)) == value) events.push_back(event);
  }
  return events;
}

TEST_F(RunCommand, ExamplesGiveTheirResultsOnEachChipAndExecutor) {
  int examples = 0;
  for (const auto& entry : std::filesystem::directory_iterator(path("examples"))) {
    const std::filesystem::path name = entry.path().stem();
    if (name.extension() != ".expected") continue;
    ++examples;
    const Json expected = Json::parse(read(entry.path()));
    for (const char* flags : {"--arch a2a3 --seed 5", "--arch a2a3 --threads 2",
                              "--arch a5 --seed 5", "--arch a5 --threads 2"}) {
      const std::string words = "run examples/" + name.stem().string() + ".json --json " + flags;
      const Finished finished = lockstep(words);
      Json actual = finished.json();
      if (actual.contains("error")) actual["error"].erase("message");
      EXPECT_EQ(actual, expected) << words;
      EXPECT_EQ(finished.status, expected.at("ok") == true ? 0 : 1) << words;
    }
  }
  EXPECT_GE(examples, 6);
}

TEST_F(RunCommand, TextAbbreviatesAndJsonDoesNot) {
  write_fill_program("small.json", "x", 2);
  EXPECT_EQ(lockstep("run small.json").out, "completed: 1\n\"x\" f32[2] = [7.0, 7.0]\n");
  write_fill_program("large.json", "x", 1000);
  EXPECT_THAT(lockstep("run large.json").out, HasSubstr("7.0, ... 984 more ..., 7.0"));
  EXPECT_EQ(succeed("run large.json").at("tensors").at("x"), Json(std::vector(1000, 7.0)));
}

TEST_F(RunCommand, AnEmptyProgramRuns) {
  write("empty.json", R"({"version": 1})");
  EXPECT_EQ(succeed("run empty.json --trace trace.json"),
            Json::parse(R"({"ok": true, "completed": 0, "tensors": {}})"));
  EXPECT_TRUE(events_of(Json::parse(read("trace.json")), "ph", "X").empty());
  EXPECT_EQ(succeed("bench empty.json").at("tasks"), 0);
}

TEST_F(RunCommand, AwkwardNamesStayText) {
  write_fill_program("a b.json", kAwkwardName, 1);
  EXPECT_EQ(succeed("run 'a b.json' --trace t").at("tensors").at(kAwkwardName), Json::array({7}));
  EXPECT_EQ(events_of(Json::parse(read("t")), "name", kAwkwardName).size(), 1U);
  EXPECT_THAT(lockstep("run 'a b.json'").out, testing::Not(HasSubstr("\x1b")));
  expect_failure("run 'no\xff\"file'", 2, "io-error", "cannot read");
}

TEST_F(RunCommand, AnUnreadableProgramIsTwoAndAWrongOneIsOne) {
  write("syntax.json", "{");
  write("key.json", R"({"version": 1, "task": []})");
  write("kernel.json", R"({"version": 1, "tasks": [{"kernel": "sing", "args": []}]})");
  for (const std::string command : {"run ", "bench ", "pack -o out "}) {
    expect_failure(command + "absent.json", 2, "io-error", "absent.json");
    expect_failure(command + "syntax.json", 2, "invalid-program", "syntax.json");
    expect_failure(command + "key.json", 2, "invalid-program", "task");
    expect_failure(command + "kernel.json", 1, "invalid-program", "sing");
  }
  EXPECT_FALSE(exists(path("out")));
}

TEST_F(RunCommand, ASlowKernelTimesOut) {
  expect_failure("run examples/vector.json --seed 1 --kernel-timeout 1e-9", 1, "kernel-timeout");
}

TEST_F(RunCommand, ASeededTraceIsSimulatedAndHasALanePerCore) {
  ASSERT_EQ(lockstep("run examples/mix-stamp.json --seed 3 --trace first").status, 0);
  ASSERT_EQ(lockstep("run examples/mix-stamp.json --seed 3 --trace second").status, 0);
  EXPECT_EQ(read("first"), read("second"));
  const Json trace = Json::parse(read("first"));
  EXPECT_EQ(trace.at("otherData").at("clock"), "simulated");
  std::map<int, std::string> lanes;
  for (const Json& lane : events_of(trace, "name", "thread_name")) {
    EXPECT_TRUE(lanes.emplace(lane.at("tid"), lane.at("args").at("name")).second);
  }
  std::multiset<std::string> core_types;
  for (const Json& block : events_of(trace, "name", "stamp")) {
    EXPECT_GT(block.at("dur"), 0);
    const std::string& lane = lanes.at(block.at("tid"));
    core_types.insert(lane.substr(lane.rfind(' ') + 1));
  }
  for (const char* type : {"aic", "aiv0", "aiv1"}) EXPECT_EQ(core_types.count(type), 3U) << type;

  ASSERT_EQ(lockstep("run examples/mix-stamp.json --trace threaded").status, 0);
  EXPECT_EQ(Json::parse(read("threaded")).at("otherData").at("clock"), "host");
}

TEST(ChromeTrace, NamesTheNodesOfNestedGraphs) {
  Worker worker;
  const auto kernel = [&worker](const char* name) {
    return worker.register_kernel(name, CoreType::kAiv, [](const KernelContext&) {}).value();
  };
  const KernelId top = kernel("top");
  const KernelId outer = kernel("outer");
  const KernelId inner = kernel("inner");
  const auto outer_body = [](GraphBody& body, KernelId own, KernelId nested) {
    body.submit_graph([](GraphBody& deep, KernelId id) { deep.submit(id, TaskArgs()); }, TaskArgs(),
                      nested);
    body.submit(own, TaskArgs());
  };
  const auto orchestrate = [&](Orchestration& graph) {
    graph.submit_graph(outer_body, TaskArgs(), outer, inner);
    graph.submit_graph(outer_body, TaskArgs(), outer, inner);
    graph.submit(top, TaskArgs());
  };
  const RunRecord record = record_run(worker, {}, orchestrate, {.seed = 1}).value();
  std::multiset<std::string> blocks;
  for (const Json& block : events_of(Json::parse(chrome_trace(record)), "ph", "X")) {
    const Json& details = block.at("args");
    if (!details.contains("kernel")) continue;
    blocks.insert(block.at("name").get<std::string>() +
                  details.at(details.contains("graph") ? "node" : "task").dump());
  }
  EXPECT_THAT(blocks, testing::ElementsAre("inner0", "inner0", "outer1", "outer1", "top2"));
}

TEST_F(RunCommand, OutputThatCannotBeWrittenIsAnError) {
  expect_failure("run examples/vector.json --trace absent/trace.json", 2, "io-error", "absent");
  // More than a pipe holds, so the reader is gone before the end.
  write_fill_program("large.json", "x", 300'000);
  for (const std::string sink : {">/dev/full", "| true"}) {
    const Finished finished = shell("(./lockstep run large.json --json; echo exit $? >&2) " + sink);
    EXPECT_THAT(finished.err, HasSubstr("cannot write standard output"));
    EXPECT_THAT(finished.err, HasSubstr("exit 2"));
  }
}

TEST_F(RunCommand, TheProgramIsNeverOverwritten) {
  write_fill_program("p.json", "x", 1);
  const std::string before = read("p.json");
  for (const char* words :
       {"run p.json --trace ./p.json", "pack p.json -o p.json", "parity p.json --junit p.json"}) {
    expect_failure(words, 2, "invalid-argument", "overwrite");
  }
  EXPECT_EQ(read("p.json"), before);
}

TEST_F(RunCommand, RunningOutOfHostMemoryIsAnError) {
  const std::string limited = "ulimit -v 500000; ./lockstep ";
  if (shell(limited + "--version").status != 0) GTEST_SKIP() << "sanitizers need address space";
  // The first fails in the caller's tensors, and the second in the device's.
  for (const std::uint64_t elements : {150'000'000, 80'000'000}) {
    write_fill_program("large.json", "x", elements);
    const Finished finished = shell(limited + "run large.json --seed 1 --json");
    EXPECT_EQ(finished.status, 1);
    EXPECT_EQ(finished.json().at("error").at("code"), "out-of-memory");
  }
}

TEST_F(GenCommand, ASeedGivesOneValidProgram) {
  std::set<std::string> programs;
  for (const std::string seed : {"0", "1", "2", "18446744073709551615"}) {
    const std::string program = lockstep("gen --seed " + seed).out;
    EXPECT_EQ(succeed("gen --seed " + seed), Json::parse(program));
    write("generated.json", program);
    EXPECT_EQ(succeed("run generated.json").at("ok"), true);
    programs.insert(program);
  }
  EXPECT_EQ(programs.size(), 4U);
}

TEST_F(GenCommand, APlantedMistakeIsRefusedAsAnnounced) {
  int refused = 0;
  for (int seed = 0; seed < 6; ++seed) {
    const std::string announced = lockstep("gen --mistake >p --seed " + std::to_string(seed)).err;
    if (announced.contains("harmless")) continue;
    const Finished finished = lockstep("run p --json");
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(announced, HasSubstr(finished.json().at("error").at("code").get<std::string>()));
    ++refused;
  }
  EXPECT_GT(refused, 0);
}

// The INOUT tensor would grow with each run, and fail verification, if it were not reset.
TEST_F(BenchCommand, TimesAndVerifies) {
  for (const std::string flags : {"--threads 2", "--seed 1 --arch a5"}) {
    const Json timed = succeed("bench examples/tiled-bgemm.json --repeat 4 " + flags);
    EXPECT_EQ(timed.at("tasks"), 8);
    EXPECT_EQ(timed.at("repeat"), 4);
    EXPECT_EQ(timed.at("verified"), true);
    EXPECT_TRUE(timed.at("run_ns").is_number_unsigned());
    EXPECT_TRUE(timed.at("replay_ns").is_number_unsigned());
  }
  EXPECT_THAT(lockstep("bench examples/vector.json --repeat 1").out, HasSubstr("ns per task"));
}

TEST_F(BenchCommand, VerifiesWhatOnlyTheStreamingRuntimeRuns) {
  write("late.json", R"({"version": 1,
    "tensors": [{"name": "x", "dtype": "i32", "shape": [1], "direction": "out"}],
    "tasks": [{"kernel": "fill", "args": ["x"], "scalars": [1]}, {"set": "x[0]", "value": 2}]})");
  EXPECT_EQ(succeed("bench late.json --runtime tmr --repeat 2").at("verified"), true);
}

}  // namespace
}  // namespace lockstep::conformance
