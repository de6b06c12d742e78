// Stored packets must keep working, so the files in corpus/golden/ are never made again. The
// program beside each one says what it holds.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fuzz/support/devices.h"
#include "fuzz/support/results.h"
#include "fuzz/support/seed_files.h"
#include "props/run/setup.h"

namespace lockstep::fuzz {
namespace {

using testing::ElementsAre;

class GoldenPacket : public testing::TestWithParam<std::size_t> {
 protected:
  // Returns the count of completed tasks.
  static std::uint32_t run(const std::string& name, const RunArgs& args) {
    const std::vector<std::uint8_t> bytes = seed_files("golden").at(name + ".packet");
    Worker worker = props::worker_with_builtins(*architectures()[GetParam()]);
    const Result<RunReport> report =
        worker.run(args, Packet(std::as_bytes(std::span(bytes))), {.seed = 1, .poison = 1});
    EXPECT_TRUE(report) << outcome_text(report);
    return report ? report->completed : 0;
  }
};

TEST_P(GoldenPacket, Version1WithStridedViewsAndATemporary) {
  const std::vector<float> a{1, 2, 3, 4, 5, 6};
  std::vector<float> c(8, 0.25F);
  EXPECT_EQ(run("v1-matmul", RunArgs().in("a", a, Shape{2, 3}).inout("c", c, Shape{2, 4})), 4U);
  EXPECT_THAT(c, ElementsAre(14.25, 28.5, 32.25, 160.5, 32.25, 96.5, 77.25, 462.5));
}

TEST_P(GoldenPacket, Version1WithAJoin) {
  std::vector<std::int16_t> x{100, 7};
  std::vector<std::int16_t> y(10);
  EXPECT_EQ(run("v1-join", RunArgs().inout("x", x).out("y", y)), 12U);
  EXPECT_THAT(x, ElementsAre(200, 109));
  EXPECT_THAT(y, ElementsAre(100, 101, 102, 103, 104, 105, 106, 107, 108, 109));
}

TEST_P(GoldenPacket, Version1WithAMixTaskAndAFill) {
  std::vector<std::int32_t> marks(10);
  EXPECT_EQ(run("v1-mix", RunArgs().out("marks", marks)), 2U);
  EXPECT_THAT(marks, ElementsAre(-1, 0, 0, 0, 1, 1, 1, 2, 2, 2));
}

TEST_P(GoldenPacket, Version1WithNestedDefinitionsPredicatesAndElements) {
  const std::vector<std::int32_t> x{1, 2, 3};
  std::vector<std::int32_t> sums{10, 20, 30};
  std::vector<std::int32_t> flags{7, 7, 7};
  EXPECT_EQ(run("v1-graphs", RunArgs().in("x", x).inout("sums", sums).inout("flags", flags)), 3U);
  EXPECT_THAT(sums, ElementsAre(115, 127, 139));
  EXPECT_THAT(flags, ElementsAre(5, 1, 7));
}

INSTANTIATE_TEST_SUITE_P(Chips, GoldenPacket,
                         testing::Range(std::size_t{0}, architectures().size()),
                         [](const auto& chip) {
                           return std::string(architectures()[chip.param]->name);
                         });

}  // namespace
}  // namespace lockstep::fuzz
