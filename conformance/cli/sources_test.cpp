#include "conformance/cli/test_support.h"

namespace lockstep::conformance {
namespace {

class SourcesCommand : public CommandTest {
 protected:
  void SetUp() override {
    CommandTest::SetUp();
    std::filesystem::create_directory_symlink(LOCKSTEP_CORPUS_DIR "/sources", path("link"));
  }

  // The real path, so that the tests share their objects.
  static std::string scene(const std::string& name) {
    return "'" LOCKSTEP_CORPUS_DIR "/sources/" + name +
           "' --cache '" LOCKSTEP_BUILD_DIR "/test-cache'";
  }

  void expect_result(const Json& result, const std::string& name, double tolerance) const {
    const Json expected = Json::parse(read("link/" + name + "/expected.json"));
    ASSERT_EQ(result.at("completed"), expected.at("completed"));
    for (const auto& [tensor, values] : expected.at("tensors").items()) {
      EXPECT_THAT(
          result.at("tensors").at(tensor).get<std::vector<double>>(),
          testing::Pointwise(testing::DoubleNear(tolerance), values.get<std::vector<double>>()));
    }
  }
};

TEST_F(SourcesCommand, ScenesPassInBothRuntimes) {
  // Attention rounds its weights to bf16, and the expected result does not.
  for (const auto& [name, tolerance] : {std::pair<std::string, double>("bgemm", 0),
                                        {"paged_attention", 2e-3},
                                        {"graph_execution", 0}}) {
    SCOPED_TRACE(name);
    const std::string program = scene(name + "/program.json");
    expect_result(succeed("run " + program), name, tolerance);
    expect_result(succeed("run --runtime tmr --arch a5 --seed 5 " + program), name, tolerance);
    EXPECT_EQ(succeed("parity " + program).at("schedules"), 8);
    EXPECT_EQ(succeed("check --runtime tmr " + program).at("findings"), Json::array());
  }
  EXPECT_EQ(succeed("check --portable " + scene("bgemm/program.json")).at("findings"),
            Json::array());
}

TEST_F(SourcesCommand, BgemmWithCDeclaredOutAlwaysFails) {
  const std::string program = scene("bgemm/declared-out.json");
  for (const std::string flags :
       {"", "--arch a5 --seed 1", "--runtime tmr", "--runtime tmr --seed 2"}) {
    const std::string command = "run " + program + " ";
    expect_failure(command + flags, 1, "uninitialized-read",
                   "task 1 (kernel \"aiv/add.cpp\", bgemm.cpp:45) reads elements of \"C\"");
  }
  EXPECT_EQ(lockstep("check --json " + program).json().at("findings").at(0).at("code"),
            "uninitialized-read");
}

TEST_F(SourcesCommand, BenchesAndTraces) {
  const std::string program = scene("graph_execution/program.json");
  EXPECT_EQ(succeed("bench --repeat 2 " + program).at("tasks"), 4);
  EXPECT_EQ(succeed("bench --repeat 2 --runtime tmr " + program).at("verified"), false);
  std::ignore = succeed("run --trace trace.json " + program);
  EXPECT_THAT(read("trace.json"), HasSubstr("aiv/mul.cpp"));
  expect_failure("pack -o packet link/bgemm/program.json", 2, "invalid-program",
                 "names C++ sources");
}

TEST_F(SourcesCommand, ReportsOnARunAFindingAndAComparison) {
  const auto report = [](const char* program) {
    return "report -o page.html " + scene(program) + " ";
  };
  for (const std::string flags : {"", "--check --runtime tmr", "--against a5", "--against tmr"}) {
    std::ignore = succeed(report("graph_execution/program.json") + flags);
    EXPECT_THAT(read("page.html"), HasSubstr("mul.cpp")) << flags;
  }
  for (const std::string flags : {"", "--check"}) {
    expect_failure(report("bgemm/declared-out.json") + flags, 1, "uninitialized-read");
    EXPECT_THAT(read("page.html"), HasSubstr("bgemm.cpp:45"));
  }
}

TEST_F(SourcesCommand, AShortageNamesTheFlagThatHelps) {
  expect_failure("run --runtime tmr --window 1 " + scene("bgemm/program.json"), 1, "deadlock",
                 "--window N");
  write("main.cpp", R"(#include "pto_orchestration_api.h"
extern "C" void aicpu_orchestration_entry(const ChipTaskArgs&) {
  const uint32_t shape[] = {1 << 24};
  for (int i = 0; i < 400; ++i) PTO2_SCOPE() { alloc_tensors(TensorCreateInfo(shape, 1)); }
})");
  write("p.json", R"({"version": 1, "orchestration": {"source": "main.cpp"}})");
  expect_failure("run p.json --cache cache", 1, "out-of-memory", "--runtime tmr");
}

TEST_F(SourcesCommand, PortableOrderFollowsCreatorsAndTheTagsOfCalls) {
  write("main.cpp", R"(#include "pto_orchestration_api.h"
template <class T> TaskOutputTensors put(const T& out) {
  CoreTaskArgs args;
  args.add_output(out);
  return rt_submit_aiv_task(0, args);
}
void body(const GraphTaskArgs& call) { put(call.tensor(1).ref()); }
extern "C" void aicpu_orchestration_entry(const ChipTaskArgs& run) {
  const uint32_t shape[] = {16}, half[] = {16};
  const TensorCreateInfo request(shape, 1);
  const ChipTensor x = run.tensor(0).ref().view(shape, half);
  const uint64_t mode = run.scalar(0);
  if (mode < 2) {
    const ChipTensor made = (mode == 0 ? put(request) : alloc_tensors(request)).get_ref(0);
    if (mode == 1) put(made);
    put(made);
    return;
  }
  put(x);
  const ChipTensor spare = alloc_tensors(request).get_ref(0);
  GraphTaskArgs call;
  call.add_input(spare);
  mode == 2 ? call.add_inout(x) : call.add_output(x);
  rt_submit_graph(&body, call);
})");
  write("k.cpp", R"(#include "tensor.h"
extern "C" void kernel_entry(int64_t* args) {
  const ChipTensor& out = *(ChipTensor*)args[0];
  out.data_as<float>()[out.start_offset] = 1;
})");
  // Only the creator, or a call's INOUT, orders an output after a writer.
  for (const int mode : {0, 1, 2, 3}) {
    write("p.json", R"({"version": 1, "orchestration": {"source": "main.cpp"},
        "tensors": [{"name": "x", "dtype": "f32", "shape": [32], "direction": "inout", "fill": 0}],
        "kernels": [{"id": 0, "source": "k.cpp", "core": "aiv"}], "scalars": [)" +
                        std::to_string(mode) + "]}");
    EXPECT_THAT(lockstep("check --portable p.json --cache cache").out,
                HasSubstr(mode % 2 == 0 ? "no findings" : "warning[portable-order]"))
        << mode;
  }
}

TEST_F(SourcesCommand, ACrashOrACompilerErrorStillGivesOneObject) {
  write("main.cpp", R"(#include "pto_orchestration_api.h"
extern "C" void aicpu_orchestration_entry(const ChipTaskArgs&) { rt_submit_aiv_task(3, CoreTaskArgs()); })");
  write("p.json", R"({"version": 1, "orchestration": {"source": "main.cpp"},
                      "kernels": [{"id": 3, "source": "k.cpp", "core": "aiv"}]})");
  write("k.cpp",
        "#include <stdio.h>\nextern \"C\" void kernel_entry(long* args) { puts(\"noise\"); "
        "*(volatile int*)args[0] = VALUE; }");
  expect_failure("run p.json --cache cache", 2, "invalid-program", "k.cpp:2:");
  const std::string words = "p.json --cache cache --cxx-flag=-DVALUE=1";
  expect_failure("run " + words, 1, "kernel-failed",
                 "task 0 (kernel \"k.cpp\", main.cpp:2) crashed with SIGSEGV");
  EXPECT_EQ(lockstep("check --json " + words).json().at("findings").at(0).at("code"),
            "kernel-failed");
  expect_failure("report -o page.html " + words, 1, "kernel-failed", "crashed with SIGSEGV");
  EXPECT_THAT(read("page.html"), HasSubstr("crashed with SIGSEGV"));
  expect_failure("report -o k.cpp " + words, 2, "invalid-argument",
                 "a file that the program reads");
}

TEST_F(SourcesCommand, AnInstalledLockstepBuildsAnExportAheadOfTime) {
  std::ignore = succeed("export examples/vector.json -o scene");
  write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
project(User LANGUAGES NONE)
find_package(Lockstep REQUIRED)
lockstep_add_sources(vector PROGRAM scene/program.json FLAGS -O0))");
  const Finished built =
      shell("set -e; cmake='" LOCKSTEP_CMAKE
            "'\n"
            "\"$cmake\" --install '" LOCKSTEP_BUILD_DIR
            "' --component command --prefix \"$PWD/installed\"\n"
            "mv installed moved\n"
            "\"$cmake\" -S . -B build -G Ninja -DCMAKE_PREFIX_PATH=\"$PWD/moved\"\n"
            "\"$cmake\" --build build");
  ASSERT_EQ(built.status, 0) << built.out << built.err;
  const std::string run = "run scene/program.json --objects build/vector.objects --cxx absent";
  EXPECT_EQ(shell("moved/bin/lockstep " + run + " --json").json().at("tensors"),
            succeed("run examples/vector.json").at("tensors"));
  std::ignore = shell("touch -d tomorrow scene/two_tensors.cpp");
  expect_failure(run, 2, "io-error", "older than its source");
}

}  // namespace
}  // namespace lockstep::conformance
