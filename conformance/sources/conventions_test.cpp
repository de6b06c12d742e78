// The layer of runtime/pto, through the entries of corpus/sources/conventions/main.cpp.
#include "conformance/sources/child.h"
#include "conformance/sources/source_check.h"
#include "conformance/sources/source_parity.h"
#include "conformance/sources/test_support.h"

namespace lockstep::conformance {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Floats = std::vector<float>;

RunOptions streamed(RunOptions options) {
  options.runtime = Runtime::kStreaming;
  return options;
}

class Entry {
 public:
  explicit Entry(const char* name)
      : scene(LOCKSTEP_CORPUS_DIR "/sources/conventions/program.json") {
    scene.sources->entry = name;
    loaded_ = scene.load();
  }

  Result<pto::Settlement> run(const RunOptions& options) {
    loaded_->tensors().reset();
    return pto::run_and_settle(executable(), options);
  }
  [[nodiscard]] pto::Executable& executable() const { return loaded_->executable(); }

  template <class T = float>
  [[nodiscard]] std::vector<T> first(std::size_t output, std::size_t count,
                                     std::size_t step = 1) const {
    const props::Bytes bytes = loaded_->tensors().outputs()[output].bytes;
    std::vector<T> values(count);
    for (std::size_t at = 0; at < count; ++at)
      std::memcpy(&values[at], &bytes[at * step * sizeof(T)], sizeof(T));
    return values;
  }
  [[nodiscard]] Floats x(std::size_t count, std::size_t step = 1) const {
    return first(0, count, step);
  }
  [[nodiscard]] Floats out() const { return first(1, 8); }
  [[nodiscard]] bool is_untouched() const { return loaded_->tensors().is_untouched(); }

  [[nodiscard]] std::vector<std::string> finding_codes(bool portable = false) const {
    std::vector<std::string> found;
    for (const Finding& finding : check_sources(executable(), {.portable = portable}).findings)
      found.push_back(finding.code);
    return found;
  }

  TestSources scene;

 private:
  std::unique_ptr<SourceProgram> loaded_;
};

struct Convention {
  const char* entry;
  Floats x;
  Floats out = Floats(8, -1);
  std::size_t x_step = 1;
  bool needs_streaming = false;
};

TEST(Conventions, GiveTheirResultsInBothRuntimesAndNoFinding) {
  const Floats a{0, 1, 2, 3, 4, 5, 6, 7};
  const Floats unwritten(8, -1);
  const std::vector<Convention> conventions{
      {"write_first_inout", {}, {0, 2, 4, 6, 8, 10, 12, 14}},
      {"masked_garbage", {}, {1, 0, 0, 0, 0, 0, 0, 0}},
      {"partly_written_out", {3}, {0, 1, -1, -1, -1, -1, -1, -1}},
      {"orchestration_writes", {40}, {-1, 42, -1, -1, -1, -1, -1, -1}},
      {"scalars_of_the_run", {-3, 0.5, 255}},
      // The top byte of 4.0f is 64.
      {"edited_descriptors", {11, 2, 2, 5, 64}, a},
      {"sixteen_scalars_and_an_address", {1105, 5}},
      {"address_of_a_set_input", {9}},
      {"mix_stamps", {0, 1, 2, 10, 11, 12, 0}, unwritten, 16},
      {"waits_through_a_dummy", {84}, a, 1, true},
      {"predicates", {}, {5, -1, -1, -1, -1, -1, -1, -1}},
      {"manual_order", {0, 3, 6, 9, 12, 15, 18, 21, 5, 5}},
      {"deferred_completion", {}, Floats(8, 0)},
      {"forwarded_scalar", {2, 3, 4}},
      {"derived_scalar", {3, 5, 7}},
      {"graph_of_views", {1, 1, 2, 0, 0, 3, 1, 2, 0, 0}, a},
      {"nested_graphs", {2, 3, 4}, {2, 3, 4, 0, 0, 0, 0, 0}}};
  for (const Convention& convention : conventions) {
    SCOPED_TRACE(convention.entry);
    Entry entry(convention.entry);
    for (const RunOptions& options : all_ways_to_run()) {
      const Result<pto::Settlement> settled = entry.run(options);
      if (convention.needs_streaming && options.runtime == Runtime::kHostBuilt) {
        ASSERT_FALSE(settled);
        EXPECT_EQ(settled.error().code, ErrorCode::kHostElementAccess);
        continue;
      }
      ASSERT_TRUE(settled) << to_string(settled.error());
      EXPECT_EQ(entry.x(convention.x.size(), convention.x_step), convention.x);
      EXPECT_EQ(entry.out(), convention.out);
    }
    EXPECT_EQ(check_sources(entry.executable(), {.run = streamed({})}), kNoFindings);
    if (!convention.needs_streaming) {
      EXPECT_EQ(check_sources(entry.executable(), {}), kNoFindings);
    }
    EXPECT_EQ(entry.executable().kernels().threads().size(), 0);
  }
}

TEST(Conventions, MistakesAreNamedAlikeInBothRuntimesAndCopyNothingBack) {
  using enum ErrorCode;
  const std::vector<std::tuple<const char*, ErrorCode, std::vector<std::string>>> mistakes{
      {"accumulate_zeros_into_out",
       kUninitializedRead,
       {"task 0 (kernel \"kernel.cpp\", main.cpp:", "declare \"out\" INOUT"}},
      {"garbage_reaches_a_result",
       kUninitializedRead,
       {"task 5 (", "of \"task1.out0", "4 elements of \"out\", the first at [4]"}},
      {"predicate_on_a_new_temporary", kUninitializedRead, {"task 2 (", "of \"task0.out0"}},
      {"predicate_on_an_out_tensor", kUninitializedRead, {"task 1 (", "declare \"out\" INOUT"}},
      {"graph_calls_itself", kInvalidProgram, {"does a graph call itself?"}},
      {"kernel_writes_an_in_tensor", kWriteToInput, {"task 0 (", "it changed \"a\""}},
      {"view_out_of_bounds", kViewOutOfBounds, {"argument 0 is a bad view of \"a\": 6:10"}},
      {"tensor_after_scalar", kInvalidProgram, {"task 0 (", "a tensor was added after a scalar"}},
      {"temporary_after_its_scope",
       kInvalidProgram,
       {"task 2 (", "\"task0.out0\", after its scope"}},
      {"foreign_memory", kInvalidProgram, {"argument 1 lies in none of the run's tensors"}},
      {"unknown_kernel", kInvalidProgram, {"no kernel with id 9"}},
      {"wrong_core", kInvalidProgram, {"is a kernel for AIV cores"}},
      {"reports_fatal", kInvalidProgram, {"fatal error 5 at main.cpp:", "case 3 is unknown"}},
      {"asserts", kInvalidProgram, {"assertion failed at main.cpp:", "tensor_count() == 0"}},
      {"missing_argument", kInvalidProgram, {"asks for tensor 4, but there are 4"}},
      {"kernel_throws", kKernelFailed, {"task 0 (kernel \"kernel.cpp\"", "it threw"}}};
  for (const auto& [name, code, phrases] : mistakes) {
    SCOPED_TRACE(name);
    Entry entry(name);
    for (const RunOptions& options : all_ways_to_run()) {
      const Result<pto::Settlement> settled = entry.run(options);
      ASSERT_FALSE(settled);
      EXPECT_EQ(settled.error().code, code);
      for (const std::string& phrase : phrases)
        EXPECT_THAT(settled.error().message, HasSubstr(phrase));
      EXPECT_TRUE(entry.is_untouched());
    }
    EXPECT_THAT(entry.finding_codes(), ElementsAre(name_of(code)));
  }
}

TEST(Conventions, OnlyStreamedRunsCheckTheArgumentCount) {
  Entry entry("write_first_inout");
  entry.scene.sources->scalars.clear();
  const std::unique_ptr<SourceProgram> loaded = entry.scene.load();
  EXPECT_TRUE(pto::run_and_settle(loaded->executable(), {}));
  EXPECT_THAT(pto::run_and_settle(loaded->executable(), streamed({})).error().message,
              HasSubstr("expects 7 tensors and scalars, and is given 4"));
}

TEST(Conventions, AnEmptyTensorIsNotTakenForItsNeighbour) {
  Entry entry("graph_reads_a_and_sets_x");
  entry.scene.program.tensors[0].shape = {0};
  entry.scene.program.tensors[0].contents = props::Bytes();
  EXPECT_TRUE(pto::run_and_settle(entry.scene.load()->executable(), streamed({})));
}

TEST(Conventions, CheckFindsWhatARunTolerates) {
  EXPECT_TRUE(Entry("kernel_writes_an_input").run({}));
  EXPECT_THAT(Entry("kernel_writes_an_input").finding_codes(), testing::Contains("write-to-input"));
  EXPECT_THAT(Entry("manual_race").finding_codes(), testing::Contains("race"));

  const CheckReport partly = check_sources(Entry("partly_written_out").executable(), {});
  ASSERT_EQ(partly.findings.size(), 1);
  EXPECT_THAT(partly.findings[0].message, HasSubstr("6 elements of \"out\", the first at [2]"));
}

TEST(Conventions, ADerivedScalarMakesNewDefinitionsAndIsNotPortable) {
  Entry derived("derived_scalar");
  EXPECT_THAT(derived.finding_codes(true), testing::Contains(codes::kPortableFrozenScalar));
  EXPECT_THAT(Entry("forwarded_scalar").finding_codes(true),
              testing::Not(testing::Contains(codes::kPortableFrozenScalar)));
  EXPECT_THAT(Entry("nested_graphs").finding_codes(true), testing::Contains(codes::kPortableGraph));
  // The check made them, and they serve later runs.
  EXPECT_EQ(derived.run({})->report.counters.hits, 3);
}

TEST(Conventions, ADeferredTaskWaitsForItsCounter) {
  Entry entry("deferred_completion");
  entry.scene.sources->scalars[0] = 0;
  const Result<pto::Settlement> settled = pto::run_and_settle(entry.scene.load()->executable(), {});
  ASSERT_FALSE(settled);
  EXPECT_THAT(settled.error().message,
              HasSubstr("waits for a counter to reach 2, and it stays at 1"));
}

TEST(Conventions, LanesThatBlockGetThreadsFromAPool) {
  Entry entry("pipes");
  Floats sums;
  for (int block = 0; block < 80; ++block)
    sums.push_back(static_cast<float>(15 * (block % 40 + 1)));
  for (const RunOptions& options : all_ways_to_run()) {
    value_or_throw(entry.run(options));
    EXPECT_EQ(entry.x(80, 16), sums);
  }
  EXPECT_EQ(check_sources(entry.executable(), {}), kNoFindings);
  EXPECT_GE(entry.executable().kernels().threads().size(), 3);
}

TEST(Conventions, BlocksThatSpinOnEachOtherAllGetToRun) {
  Entry entry("blocks_meet_without_sync_start");
  for (const RunOptions& options : all_ways_to_run()) {
    value_or_throw(entry.run(options));
    EXPECT_EQ(entry.x(5, 16), (Floats{4, 4, 4, 4, 0}));
  }
}

TEST(Conventions, AStreamedOrchestrationSeesKernelsThatAreRunning) {
  Entry entry("polls_running_blocks");
  for (const RunOptions& options :
       {streamed({.seed = 1}), streamed({.threads = 1}), streamed({.threads = 2})}) {
    value_or_throw(entry.run(options));
    EXPECT_THAT(entry.first<std::int32_t>(2, 4), ElementsAre(1, 1, 1, 1));
  }
  EXPECT_EQ(entry.run({}).error().code, ErrorCode::kHostElementAccess);
}

TEST(Conventions, ALongStreamOutlastsItsRingsAndDescriptors) {
  Entry entry("long_stream");
  value_or_throw(entry.run({.runtime = Runtime::kStreaming, .rings = each_ring({8, 256, 8})}));
  EXPECT_EQ(entry.x(8), Floats(8, 5000));
}

Error fate_of(const char* name, std::chrono::nanoseconds timeout = std::chrono::seconds(60)) {
  TestSources scene(LOCKSTEP_CORPUS_DIR "/sources/conventions/program.json");
  scene.sources->entry = name;
  const pto::Objects objects = scene.objects();
  const Result<std::string> answer =
      run_in_child(timeout, [&](pto::Monitor& monitor) -> Result<std::string> {
        auto loaded =
            SourceProgram::load(scene.file(), objects, *architectures().front(), &monitor);
        LOCKSTEP_TRY(loaded);
        LOCKSTEP_TRY(pto::run_and_settle((*loaded)->executable(), {.seed = 1}));
        return "it returned";
      });
  return answer ? Error{ErrorCode::kInvalidState, *answer} : answer.error();
}

auto is_error(ErrorCode code, const char* start, const char* phrase) {
  return testing::FieldsAre(code, AllOf(testing::StartsWith(start), HasSubstr(phrase)));
}

TEST(Child, NamesTheCodeThatEndedIt) {
  using enum ErrorCode;
  EXPECT_EQ(fate_of("write_first_inout").message, "it returned");
  EXPECT_THAT(fate_of("kernel_crashes"),
              is_error(kKernelFailed, "task 1 (kernel \"kernel.cpp\", main.cpp:", "SIGABRT"));
  EXPECT_THAT(fate_of("kernel_exits"), is_error(kKernelFailed, "task 0 (", "with status 0"));
  EXPECT_THAT(fate_of("follows_a_temporary"),
              is_error(kInvalidProgram, "the orchestration \"main.cpp\"", "crashed"));
  EXPECT_THAT(fate_of("garbage_as_an_index"),
              is_error(kUninitializedRead, "task 1 (", "unwritten memory"));
  EXPECT_THAT(fate_of("no_such_entry"), is_error(kInvalidProgram, "\"main.cpp\"", "no_such_entry"));
}

TEST(Child, StopsCodeThatNeverReturns) {
  const std::chrono::nanoseconds brief(1);
  EXPECT_THAT(
      fate_of("kernel_spins", brief),
      is_error(ErrorCode::kKernelTimeout, "task 0 (kernel \"kernel.cpp\"", "has not returned"));
  EXPECT_THAT(fate_of("never_returns", brief),
              is_error(ErrorCode::kKernelTimeout, "the orchestration", "has not returned"));
}

GateReport parity_of(const char* name) {
  TestSources scene(LOCKSTEP_CORPUS_DIR "/sources/conventions/program.json");
  scene.sources->entry = name;
  ObjectsByChip objects;
  for (const Arch* arch : architectures()) objects[arch] = scene.objects(*arch);
  return value_or_throw(examine_sources(name, scene.file(), objects, {.replay = "run"}));
}

TEST(SourceParity, ExcusesOnlyWhatTheChipsAndRuntimesMayDifferIn) {
  EXPECT_EQ(parity_of("write_first_inout").cases[0].agreement, "completed 3");
  EXPECT_THAT(parity_of("mix_stamps").excused, ElementsAre(testing::Pair("core-count-query", 1)));
  EXPECT_EQ(parity_of("waits_through_a_dummy").cases[0].agreement,
            "completed 2; hbg cannot run it: host-element-access");
  const GateReport unequal = parity_of("depends_on_the_chip");
  ASSERT_TRUE(unequal.cases[0].mismatch);
  EXPECT_THAT(unequal.cases[0].mismatch->report, HasSubstr("element 0 of \"x\" is"));
  EXPECT_THAT(unequal.excused, IsEmpty());
}

}  // namespace
}  // namespace lockstep::conformance
