#include "props/search/search.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "props/generate/generator.h"
#include "props/program/test_support.h"
#include "props/search/case_file.h"
#include "props/search/exploration.h"

namespace lockstep::props {
namespace {

using testing::HasSubstr;

Trial generated_trial(std::uint64_t seed, const RigOptions& options = {}) {
  Choices choices(seed);
  return draw_trial(generate_program(choices, kAnyProgram), seed, options, Effort::kThorough);
}

// Two fills that nothing orders, so that some schedules give the wrong bytes.
Trial racy_trial() {
  const std::string fills = joined({task_json("fill", R"("x")", R"("scalars": [1])"),
                                    task_json("fill", R"("x")", R"("scalars": [2])")});
  return {parsed(program_json(tensor_json("x", "i32", "[1]", "out"), manual_json(fills))),
          {},
          {{{architectures().front(), {.seed = 1, .aicpu_threads = 2}}}}};
}

TEST(CaseFile, HoldsEverythingThatIsDrawn) {
  std::string all;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const Case trials{generated_trial(seed),
                      generated_trial(seed + 100, {.kernel_timeout = std::chrono::seconds(2)})};
    const std::string text = case_text(trials);
    const Result<Case> again = parse_case(case_text(trials, "a \"note\""));
    ASSERT_TRUE(again) << again.error().message;
    ASSERT_EQ(case_text(*again), text);
    EXPECT_EQ(again->back().program, trials.back().program);
    all += text;
  }
  for (const char* key :
       {"seed", "threads", "drops", "deviations", "kernel_faults", "rings", "kernel_timeout_ns",
        "poison", "trace", "trace_level", "new_worker", "small_cache", "resident", "driver_fault",
        "also", "kernel_outputs", "declared_tags", "padded_tasks", "early_dispatch"}) {
    EXPECT_TRUE(all.contains('"' + std::string(key) + "\":")) << key;
  }
}

TEST(Search, MakesProgramsOfTheSizeAskedFor) {
  const SearchReport report =
      search({.rig = {.threads = std::nullopt}, .tasks = 30, .programs = 150}).value();
  EXPECT_FALSE(report.finding);
  EXPECT_EQ(report.programs, 150);
  EXPECT_NEAR(report.mean_tasks(), 30, 4);
  EXPECT_GT(report.schedules, 3 * report.programs);
}

TEST(CaseFile, RefusesWhatCouldNotRun) {
  const auto refusal = [](const std::string& run) {
    const Result<Case> trials = parse_case(
        R"({"case_version": 1, "trials": [{"program": {"version": 1}, "runs": [{"arch": "a2a3", "runtime": "tmr")" +
        run + "}]}]}");
    return trials ? "none" : trials.error().message;
  };
  EXPECT_EQ(refusal(""), "none");
  EXPECT_THAT(refusal(R"(, "aicpu_threads": 5)"), HasSubstr("2 to 4 AICPU threads"));
  EXPECT_THAT(refusal(R"(, "rings": [[1, 1, 1]])"), HasSubstr("expected 4 rings"));
  EXPECT_THAT(refusal(R"(, "rings": [[0, 1, 1], [1, 1, 1], [1, 1, 1], [1, 1, 1]])"),
              HasSubstr("from 1 to"));
  EXPECT_THAT(refusal(R"(, "strategy": "pct")"), HasSubstr("needs a seed"));
  EXPECT_THAT(refusal(R"(, "seed": 1, "deviations": [3, 3])"), HasSubstr("must rise"));
  EXPECT_THAT(refusal(R"(, "sede": 1)"), HasSubstr("sede"));
  EXPECT_THAT(parse_case(R"({"version": 1})").error().message, HasSubstr("not a case file"));
  EXPECT_THAT(parse_case(R"({"case_version": 2})").error().message, HasSubstr("version 2"));
}

TEST(Isolation, NamesHowAChildEnds) {
  const auto ending = [](void (*work)()) {
    const ChildResult child = run_in_child([&](ChildProgress& progress) -> std::optional<Mismatch> {
                                progress.begin_step(7, Seconds(0.05));
                                work();
                                return Mismatch{Claim::kParity, "--arch a5", "why"};
                              }).value();
    EXPECT_EQ(child.progress.step, 7U);
    return to_string(child.mismatch.value());
  };
  EXPECT_EQ(ending([] {}), "[parity] with --arch a5: why");
  EXPECT_THAT(ending([] { raise(SIGTERM); }),
              HasSubstr("[no-crash] the process died of signal 15"));
  EXPECT_THAT(ending([] { std::fputs("WARNING: ThreadSanitizer: data race", stderr); }),
              HasSubstr("[no-sanitizer-report]"));
  EXPECT_THAT(ending([] { _exit(0); }), HasSubstr("[no-crash] the process exited"));
  EXPECT_THAT(ending([] { invariant(false, "pigs fly"); }),
              testing::AllOf(HasSubstr("[invariants-hold]"), HasSubstr("pigs fly")));
  EXPECT_THAT(ending([] {
                for (;;) getppid();
              }),
              HasSubstr("[every-run-ends]"));
}

// The interpreter has no timeout, so with this one any kernel that runs is a mismatch.
TEST(Search, ShrinksProgramRunsAndPastTogether) {
  const SearchReport report = search({.shrinking_time = Seconds(600),
                                      .rig = {.kernel_timeout = std::chrono::nanoseconds(1)}})
                                  .value();
  const Finding& finding = report.finding.value();
  ASSERT_EQ(finding.trials.size(), 1U);
  ASSERT_EQ(finding.trials[0].runs.size(), 1U);
  EXPECT_EQ(task_count(finding.trials), 1U);
  EXPECT_EQ(finding.trials[0].runs[0].setup.options.runtime, Runtime::kHostBuilt);
  EXPECT_EQ(finding.trials[0].runs[0].setup.options.schedule, Schedule());
  EXPECT_EQ(replay_case(finding.trials).value().value().detail, finding.mismatch.detail);
}

TEST(Search, ACaseThatPassesIsNotShrunk) {
  const Finding finding = shrink_finding(
      {{generated_trial(1, {.threads = std::nullopt})}, {Claim::kParity, "", "why"}});
  EXPECT_FALSE(finding.repeats);
  EXPECT_EQ(finding.trials.at(0).program, generated_trial(1).program);
}

TEST(Search, AFindingIsSavedWithACommandThatSurvivesTheShell) {
  const std::filesystem::path folder =
      testing::TempDir() + "lockstep's findings " + std::to_string(getpid());
  const std::string report =
      report_finding({{racy_trial()}, {Claim::kParity, "--arch a5", "why"}}, folder);
  EXPECT_THAT(report, testing::StartsWith("[parity] with --arch a5: why\n"));
  EXPECT_THAT(report, HasSubstr(R"(lockstep'\''s findings )"));
  EXPECT_THAT(report, testing::EndsWith(".json'\n"));
  EXPECT_EQ(case_text(read_case(std::filesystem::directory_iterator(folder)->path()).value()),
            case_text({racy_trial()}));
  std::filesystem::remove_all(folder);
}

TEST(Exploration, FindsTheScheduleThatShowsARaceAndKeepsToItsBounds) {
  Rig rig;
  const Exploration plain = explore(rig, racy_trial(), 0, 1000);
  EXPECT_EQ(plain.schedules, 1U);
  EXPECT_FALSE(plain.mismatch);
  EXPECT_EQ(explore(rig, racy_trial(), 3, 2).deviations, 0U);
  const Exploration racy = explore(rig, racy_trial(), 3, 100'000);
  EXPECT_EQ(racy.mismatch.value().claim, Claim::kNoRace);
  EXPECT_TRUE(examine_case({rig.recent_case().back()}));

  Trial sound = racy_trial();
  std::get<Scope>(sound.program.root.steps[0]).manual = false;
  const std::uint32_t choices = explore(rig, sound, 0, 1).choices;
  const Exploration all = explore(rig, sound, 1, 100'000);
  EXPECT_FALSE(all.mismatch);
  EXPECT_EQ(all.schedules, 1 + choices);
}

}  // namespace
}  // namespace lockstep::props
