#include "conformance/sources/compiler.h"

#include <set>

#include "conformance/sources/test_support.h"

namespace lockstep::conformance {
namespace {

using testing::HasSubstr;

TEST(Compiler, CompilesAgainOnlyWhenAnInputHasChanged) {
  const TemporaryDirectory directory;
  directory.write("a b#$/kernel.cpp", "#include <value.h>\nint value() { return VALUE; }\n");
  directory.write("second/value.h", "#define VALUE 1\n");
  directory.write("first/other.h", "");
  Toolchain toolchain{.include_directories = {directory / "first", directory / "second"},
                      .cache = directory / "cache"};
  std::vector<Unit> units(2, {directory / "a b#$/kernel.cpp", Unit::Role::kAivKernel});
  std::set<std::filesystem::path> paths;
  const auto compilations = [&](const Arch* arch = architectures().front()) {
    const Compiled compiled = value_or_throw(compile(units, *arch, toolchain));
    paths.insert(compiled.objects.begin(), compiled.objects.end());
    return compiled.compilations;
  };
  EXPECT_EQ(compilations(), 1);
  EXPECT_EQ(compilations(), 0);
  EXPECT_EQ(compilations(architectures().back()), 0);
  directory.write("second/value.h", "#define VALUE 2\n");
  EXPECT_EQ(compilations(), 1);
  directory.write("second/value.h", "#define VALUE 1\n");
  EXPECT_EQ(compilations(), 0);
  // It hides the other, and depends on the chip.
  directory.write("first/value.h", "#include \"common/platform_config.h\"\n#define VALUE 3\n");
  EXPECT_EQ(compilations(), 1);
  EXPECT_EQ(compilations(architectures().back()), 1);
  toolchain.flags = {"-DOTHER"};
  units[1].role = Unit::Role::kAicKernel;
  EXPECT_EQ(compilations(), 2);
  EXPECT_EQ(paths.size(), 6);
}

TEST(Compiler, ShowsItsOwnErrors) {
  const TemporaryDirectory directory;
  directory.write("wrong.cpp", "int f() { return undeclared; }\n");
  const auto error_of = [&](const char* source, Toolchain toolchain) {
    toolchain.cache = directory / "cache";
    const Unit unit{directory / source, Unit::Role::kOrchestration};
    return compile({&unit, 1}, *architectures().front(), toolchain).error().message;
  };
  EXPECT_THAT(error_of("wrong.cpp", {}), HasSubstr("wrong.cpp:1:18: error:"));
  EXPECT_THAT(error_of("absent.cpp", {}), HasSubstr("there is no source file"));
  EXPECT_THAT(error_of("wrong.cpp", {.compiler = directory / "absent"}), HasSubstr("--cxx"));
  EXPECT_THAT(error_of("wrong.cpp", {.include_directories = {directory / "absent"}}),
              HasSubstr("no such directory"));
}

TEST(Compiler, AChangedBodyNeverMeetsTheOldOnesDefinition) {
  const TemporaryDirectory directory;
  TestSources scene(LOCKSTEP_CORPUS_DIR "/sources/graph_execution/program.json");
  std::string text = value_or_throw(
      props::read_file(scene.sources->directory / scene.sources->orchestration, 1 << 20));
  scene.sources->orchestration = directory / "fan.cpp";
  Worker worker;
  props::HostTensors tensors(scene.program);
  std::vector<std::unique_ptr<pto::Executable>> versions;
  for (const float expected : {945.0F, 1845.0F}) {
    directory.write("fan.cpp", text);
    pto::Objects objects = scene.objects();
    for (pto::KernelObject& kernel : objects.kernels)
      kernel.name += std::to_string(versions.size());
    versions.push_back(value_or_throw(pto::Executable::load(worker, objects, tensors.args())));
    // Two of the three calls differ only in forwarded scalars.
    EXPECT_EQ(value_or_throw(pto::run_and_settle(*versions.back(), {})).report.counters.records, 2);
    EXPECT_EQ(decode_element(tensors.outputs()[1].bytes.data(), DType::kF32).to_double(), expected);
    text.replace(text.find("00.0F") - 1, 1, "2");
  }
}

TEST(SourcesInProgramFiles, MistakesAreNamed) {
  const TemporaryDirectory directory;
  const auto complaint = [&](const std::string& members) {
    directory.write("p.json", R"({"version": 1, )" + members + "}");
    std::optional<props::Sources> sources;
    const Result<props::Program> read = props::read_program(directory / "p.json", &sources);
    return read ? "" : read.error().message;
  };
  const std::string named = R"("orchestration": {"source": "m.cpp"}, )";
  const std::string kernel = R"({"id": 0, "source": "k.cpp", "core": "AIV"})";
  EXPECT_EQ(complaint(named + R"("kernels": [)" + kernel + "]"), "");
  EXPECT_THAT(complaint(R"("scalars": [1])"), HasSubstr("orchestration"));
  EXPECT_THAT(complaint(named + R"("kernels": [)" + kernel + "," + kernel + "]"),
              HasSubstr("an earlier kernel has this id"));
  EXPECT_THAT(complaint(named + R"("kernels": [{"id": 0, "source": "k.cpp", "core": "gpu"}])"),
              HasSubstr("use aic or aiv"));
  EXPECT_THAT(complaint(named + R"("scalars": [{"dtype": "u8", "value": 256}])"),
              HasSubstr("u8 cannot hold 256"));
  EXPECT_THAT(complaint(named + R"("tasks": [{"dummy": {}}])"), HasSubstr("has none"));
  EXPECT_THAT(
      complaint(named +
                R"("tensors": [{"name": "t", "dtype": "u8", "shape": [1], "direction": "temp"}])"),
      HasSubstr("its own temporaries"));
}

}  // namespace
}  // namespace lockstep::conformance
