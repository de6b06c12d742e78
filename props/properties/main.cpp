#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "props/properties/property.h"

namespace lockstep::props {
namespace {

// Ends the output with the totals that the gate shows.
class Totals : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override {
    for (int index = 0; index < test.result()->test_property_count(); ++index) {
      const testing::TestProperty& count = test.result()->GetTestProperty(index);
      const std::string_view key = count.key();
      if (key == kProbesKey) {
        probes_ |= Probes(count.value());
      } else {
        (key == kProgramsKey ? programs_ : schedules_) += std::stoull(count.value());
      }
    }
  }
  void OnTestProgramEnd(const testing::UnitTest& /*tests*/) override {
    fmt::print("properties: programs={} schedules={}\n", programs_, schedules_);
    fmt::print("probes never reached: {}\n", probes_never_reached(probes_));
  }

  std::uint64_t programs_ = 0;
  std::uint64_t schedules_ = 0;
  Probes probes_;
};

}  // namespace
}  // namespace lockstep::props

int main(int argc, char** argv) {
  // NOLINTBEGIN(concurrency-mt-unsafe): there is no other thread yet.
  setenv("LOCKSTEP_FINDINGS", LOCKSTEP_BUILD_DIR "/findings", /*replace=*/0);
  setenv("LOCKSTEP_COMMAND", LOCKSTEP_BUILD_DIR "/bin/lockstep", /*replace=*/0);
  // NOLINTEND(concurrency-mt-unsafe)
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new lockstep::props::Totals);
  return RUN_ALL_TESTS();
}
