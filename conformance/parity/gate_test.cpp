#include "conformance/parity/gate.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <mutex>
#include <set>

#include "conformance/parity/junit.h"

namespace lockstep::conformance {
namespace {

using testing::HasSubstr;

// A scene that passes until `spoil` changes its result.
template <class Spoil>
Scene scene_with(Spoil spoil) {
  return {"spoiled",
          [spoil](Worker& worker, const RunOptions& options, SceneMode) -> Result<SceneResult> {
            SceneResult result{1U, {{"x", {std::byte{0}, std::byte{0}}}}, {}};
            spoil(result, worker, options);
            return result;
          }};
}

// The report of the scene's mismatch, or nothing.
std::string complaint_about(const Scene& scene) {
  const GateReport report = run_gate({&scene, 1}, {}, {.seed = 4}).value();
  return report.mismatches() == 1 ? report.cases.front().mismatch->report : "";
}

TEST(Gate, RunsASceneOnEachChipInBothRuntimesUnderBothExecutors) {
  std::set<std::tuple<std::string_view, Runtime, bool>> sides;
  std::uint64_t runs = 0;
  const Scene scene = scene_with([&](SceneResult&, Worker& worker, const RunOptions& options) {
    sides.emplace(worker.arch().name, options.runtime, options.seed.has_value());
    ++runs;
  });
  const GateReport report = run_gate({&scene, 1}, {}, {}).value();
  EXPECT_EQ(report.mismatches(), 0U);
  EXPECT_EQ(report.schedules, runs);
  EXPECT_EQ(sides.size(), 4 * architectures().size());
}

TEST(Gate, ReportsAnUnmetExpectation) {
  const std::string report = complaint_about(scene_with(
      [](SceneResult& result, Worker&, const RunOptions&) { result.mismatches = {"one", "two"}; }));
  EXPECT_THAT(report, HasSubstr("[sequential-meaning]"));
  EXPECT_THAT(report, HasSubstr("one; two\nreplay: lockstep parity --seed 4\n"));
}

TEST(Gate, ReportsBytesThatDependOnTheChip) {
  const std::string report =
      complaint_about(scene_with([](SceneResult& result, Worker& worker, const RunOptions&) {
        result.tensors[0].bytes[1] = static_cast<std::byte>(worker.arch().clusters);
      }));
  EXPECT_THAT(report, HasSubstr("[parity] with --arch a5"));
  EXPECT_THAT(report, HasSubstr(R"(byte 1 of "x")"));
}

TEST(Gate, ReportsACountThatDependsOnTheExecutor) {
  EXPECT_THAT(complaint_about(scene_with([](SceneResult& result, Worker&, const RunOptions& run) {
                if (!run.seed) result.verdict = 2U;
              })),
              HasSubstr("it gave a count of 2; the first run gave a count of 1"));
}

void build_by_chip(SceneResult& /*result*/, Worker& worker, const RunOptions& options) {
  const KernelId idle =
      worker.register_kernel("idle", CoreType::kAiv, [](const KernelContext&) {}).value();
  const auto orchestrate = [idle](Orchestration& graph) {
    graph.submit(idle, TaskArgs().add_scalar(graph.cluster_count()));
  };
  ASSERT_TRUE(worker.run({}, orchestrate, options));
}

TEST(Gate, ReportsAGraphThatDependsOnTheChip) {
  EXPECT_THAT(complaint_about(scene_with(build_by_chip)), HasSubstr("its packet differs"));
}

TEST(Gate, ReportsWhatDependsOnTheRuntime) {
  const auto complaint = [](const auto& spoil) {
    return complaint_about(
        scene_with([spoil](SceneResult& result, Worker& worker, const RunOptions& run) {
          spoil(result, worker, run, run.runtime == Runtime::kStreaming);
        }));
  };
  EXPECT_THAT(complaint([](SceneResult& result, Worker&, const RunOptions&, bool streamed) {
                if (streamed) result.tensors[0].bytes[0] = std::byte{1};
              }),
              HasSubstr("byte 0"));
  EXPECT_THAT(complaint([](SceneResult& result, Worker&, const RunOptions& run, bool streamed) {
                if (streamed) result.rings.needed[1].slots = run.seed ? 1 : 2;
              }),
              HasSubstr("it needs other rings"));
  EXPECT_THAT(complaint([](SceneResult&, Worker& worker, const RunOptions& run, bool streamed) {
                const auto orchestrate = [streamed](Orchestration& graph) {
                  const TaskId first = graph.submit_dummy(TaskArgs()).id();
                  graph.submit_dummy(streamed ? TaskArgs() : TaskArgs().after(first));
                };
                ASSERT_TRUE(worker.run({}, orchestrate, run));
              }),
              HasSubstr("its tasks or edges differ"));
}

TEST(Gate, ExcusesOnlyWhatASceneSaysMayVary) {
  const auto complaint = [](Variation variation, const auto& spoil) {
    Scene scene = scene_with(spoil);
    scene.variation = variation;
    return complaint_about(scene);
  };
  const auto bytes_by_schedule = [](SceneResult& result, Worker& worker, const RunOptions& run) {
    if (&worker.arch() == architectures().back() && !run.seed)
      result.tensors[0].bytes[0] = std::byte{1};
  };
  const auto count_by_chip = [](SceneResult& result, Worker& worker, const RunOptions&) {
    result.verdict = worker.arch().clusters;
  };
  EXPECT_EQ(complaint(Variation::kCoreCounts, build_by_chip), "");
  EXPECT_THAT(complaint(Variation::kCoreCounts, bytes_by_schedule), HasSubstr("byte 0"));
  EXPECT_THAT(complaint(Variation::kCoreCounts, count_by_chip), HasSubstr("a count of 36"));
  EXPECT_EQ(complaint(Variation::kUnorderedSums, bytes_by_schedule), "");
  EXPECT_THAT(complaint(Variation::kUnorderedSums, build_by_chip), HasSubstr("its packet differs"));
}

TEST(Gate, ReportsASceneThatCannotStart) {
  const Scene scene{"broken", [](Worker&, const RunOptions&, SceneMode) -> Result<SceneResult> {
                      return fail(ErrorCode::kInvalidArgument, "the name is taken");
                    }};
  EXPECT_THAT(complaint_about(scene), HasSubstr("the name is taken"));
}

TEST(Gate, StopsAfterAHandfulOfGeneratedMismatches) {
  std::string findings = testing::TempDir() + "lockstep-XXXXXX";
  ASSERT_NE(mkdtemp(findings.data()), nullptr);
  const GateReport report = run_gate({}, {}, {.generated_programs = 1000, .findings = findings},
                                     {.kernel_timeout = std::chrono::nanoseconds(1)})
                                .value();
  EXPECT_EQ(report.mismatches(), kMostMismatches);
  EXPECT_TRUE(report.stopped_early);
  EXPECT_EQ(report.programs, kMostMismatches + report.refused);
  EXPECT_FALSE(std::filesystem::is_empty(findings));
  std::filesystem::remove_all(findings);
}

// Notes what it is dealt.
class Listener final : public CaseExaminer {
 public:
  Listener(std::mutex& mutex, std::multiset<std::uint64_t>& dealt) : mutex_(mutex), dealt_(dealt) {}

  Result<Examined> listed(std::size_t position) override { return generated(position, 0); }
  Result<Examined> generated(std::uint64_t program, std::uint64_t schedule) override {
    const std::scoped_lock lock(mutex_);
    dealt_.insert(program + schedule);
    return Examined{};
  }

 private:
  std::mutex& mutex_;
  std::multiset<std::uint64_t>& dealt_;
};

TEST(Campaign, ItsShardsAndJobsTogetherTryEachCaseOnce) {
  const auto dealt_to = [](std::uint64_t shards, std::uint32_t jobs) {
    std::mutex mutex;
    std::multiset<std::uint64_t> dealt;
    for (std::uint64_t number = 1; number <= shards; ++number) {
      EXPECT_TRUE(run_campaign(std::vector<ListedCase>(5),
                               {.generated_programs = 100, .shard = {number, shards}, .jobs = jobs},
                               [&] { return std::make_unique<Listener>(mutex, dealt); }));
    }
    return dealt;
  };
  const std::multiset<std::uint64_t> whole = dealt_to(1, 1);
  EXPECT_EQ(std::set(whole.begin(), whole.end()).size(), 105U);
  for (const std::uint64_t shards : {1, 2, 7, 110}) EXPECT_EQ(dealt_to(shards, 3), whole);
}

TEST(Junit, EscapesMarkupControlsAndBrokenUtf8) {
  using std::string_literals::operator""s;
  const GateReport report{
      .cases = {{CaseKind::kFile, "<a&b>\"é\"", "fine"},
                {CaseKind::kScene, "s", "",
                 GateMismatch{"parity", "", "]]>\0\x1b \xff \xef\xbf\xbf\nmore"s}}}};
  const std::string xml = junit_xml(report);
  EXPECT_THAT(xml, HasSubstr(R"(tests="2" failures="1")"));
  EXPECT_THAT(xml, HasSubstr(R"(name="&lt;a&amp;b&gt;&quot;é&quot;")"));
  const std::string line = R"(]]&gt;\x00\x1b \xff \uffff)";
  EXPECT_THAT(xml, HasSubstr("message=\"" + line + "\">" + line + "\nmore</failure>"));
}

}  // namespace
}  // namespace lockstep::conformance
