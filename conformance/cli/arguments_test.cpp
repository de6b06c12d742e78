#include "conformance/cli/arguments.h"

#include "conformance/cli/test_support.h"

namespace lockstep::conformance {
namespace {

using Usage = CommandTest;

TEST(Arguments, FlagsReachTheRunOptions) {
  const Arguments arguments =
      parse_arguments(std::array{"lockstep", "run", "p", "--arch", "a5", "--seed", "010",
                                 "--aicpu-threads", "3", "--kernel-timeout", "0.25"})
          .value();
  EXPECT_EQ(arguments.arch->name, "a5");
  EXPECT_EQ(arguments.run.seed, 10U);
  EXPECT_EQ(arguments.run.aicpu_threads, 3U);
  EXPECT_EQ(arguments.run.kernel_timeout, std::chrono::milliseconds(250));
}

TEST(Arguments, TheDefaultIsThreadedOnA2a3) {
  const Arguments arguments = parse_arguments(std::array{"lockstep", "run", "p"}).value();
  EXPECT_EQ(arguments.arch->name, "a2a3");
  EXPECT_EQ(arguments.run.seed, std::nullopt);
}

TEST_F(Usage, BadValuesAreRefused) {
  for (const std::string flag : {"--seed -1",
                                 "--seed 18446744073709551616",
                                 "--seed 0x10",
                                 "--seed 1.5",
                                 "--seed ''",
                                 "--seed 1x",
                                 "--threads 0",
                                 "--threads -2",
                                 "--threads 4294967297",
                                 "--aicpu-threads 1",
                                 "--kernel-timeout nan",
                                 "--kernel-timeout inf",
                                 "--kernel-timeout 0",
                                 "--kernel-timeout -1",
                                 "--kernel-timeout 1e300",
                                 "--kernel-timeout 1,5",
                                 "--window 0",
                                 "--window 16777217",
                                 "--window 1,2",
                                 "--window 1,2,3,4,",
                                 "--heap 1,,3,4",
                                 "--dependencies ''",
                                 "--heap -1",
                                 "--arch a4",
                                 "--runtime other",
                                 "--trace ''",
                                 "--trace",
                                 "--seed 1 --seed 2",
                                 "--seed 1 --threads 2",
                                 "--unknown"}) {
    expect_failure("run examples/vector.json " + flag, 2, "invalid-argument",
                   flag.substr(0, flag.find(' ')));
  }
  expect_failure("bench examples/vector.json --repeat 0", 2, "invalid-argument", "--repeat");
  expect_failure("parity --random -1", 2, "invalid-argument", "--random");
}

TEST_F(Usage, TheChipBoundsTheAicpuThreads) {
  EXPECT_EQ(succeed("run examples/vector.json --aicpu-threads 5 --arch a5").at("ok"), true);
  expect_failure("run examples/vector.json --aicpu-threads 5", 2, "invalid-argument", "a2a3");
  expect_failure("parity --aicpu-threads 5", 2, "invalid-argument", "a2a3");
}

TEST_F(Usage, MissingAndUnknownWordsAreNamed) {
  expect_failure("", 2, "invalid-argument", "a subcommand is required");
  expect_failure("walk examples/vector.json", 2, "invalid-argument", R"("walk" is not a)");
  expect_failure("run", 2, "invalid-argument", "PROGRAM");
  expect_failure("pack examples/vector.json", 2, "invalid-argument", "--output");
}

TEST(Arguments, ARingSizeIsForAllRingsOrForEach) {
  const Arguments arguments =
      parse_arguments(std::array{"lockstep", "bench", "p", "--runtime", "tensormap_and_ringbuffer",
                                 "--window", "5", "--dependencies", "1,2,3,4"})
          .value();
  EXPECT_EQ(arguments.run.runtime, Runtime::kStreaming);
  for (std::uint32_t ring = 0; ring < kRings; ++ring)
    EXPECT_EQ(arguments.run.rings[ring], (RingSize{5, kDefaultRing.heap_bytes, ring + 1}));
}

TEST_F(Usage, BothRuntimesRunButOnlyOnePacks) {
  const Json plain = succeed("run examples/vector.json");
  EXPECT_EQ(succeed("run examples/vector.json --runtime hbg --window 1 --heap 1"), plain);
  EXPECT_EQ(succeed("run examples/vector.json --runtime host_build_graph"), plain);
  const Json streamed = succeed("run examples/vector.json --runtime tmr");
  EXPECT_EQ(streamed.at("tensors"), plain.at("tensors"));
  EXPECT_EQ(streamed.at("rings").at("needed").at("window").size(), kRings);
  const Json timed = succeed("bench examples/tiled-bgemm.json --runtime tmr --repeat 3");
  EXPECT_GT(timed.at("replay_ns"), 0);
  EXPECT_EQ(timed.at("verified"), true);
  expect_failure("pack examples/vector.json -o p --runtime tmr", 2, "invalid-argument",
                 "makes no packet");
}

TEST_F(Usage, ASearchKeepsToTheNamedRuntime) {
  const std::string never =
      succeed("search --seconds 0.2 --runtime hbg").at("probes_never_reached");
  EXPECT_THAT(never, HasSubstr("ring-wrapped"));
}

TEST_F(Usage, HelpHasExamples) {
  for (const std::string name : {"", "run"}) {
    const Finished help = lockstep(name + " --help");
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out, HasSubstr("Examples:\n  lockstep " + name));
    EXPECT_EQ(succeed(name + " --help").at("help"), help.out);
  }
}

TEST_F(Usage, VersionIsPrinted) {
  const std::string version = succeed("--version").at("version");
  EXPECT_THAT(version, testing::MatchesRegex("[0-9]+\\.[0-9]+\\.[0-9]+"));
  EXPECT_EQ(lockstep("--version").out, "lockstep " + version + "\n");
}

}  // namespace
}  // namespace lockstep::conformance
