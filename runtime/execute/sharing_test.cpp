#include "runtime/execute/sharing.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

// A helper beside made-up work. No clock is read.
class Sharing : public testing::Test {
 protected:
  // Returns the share of 100 ms for which it was in. The paces are nanoseconds per kernel.
  double share_of_time(std::uint64_t pace_without, std::uint64_t pace_with) {
    constexpr std::uint64_t kStepNs = 100'000;
    constexpr int kSteps = 1000;
    int steps_in = 0;
    for (int step = 0; step < kSteps; ++step) {
      now_.ns += kStepNs;
      now_.kernels += kStepNs / (is_in_ ? pace_with : pace_without);
      if (is_in_) judge_.note_own_kernel(pace_without);
      steps_in += is_in_ ? 1 : 0;
      is_in_ = is_in_ ? !judge_.should_leave(now_) : judge_.should_join(now_);
    }
    return static_cast<double>(steps_in) / kSteps;
  }

 private:
  SharingJudge judge_{2};
  Throughput now_;
  bool is_in_ = false;
};

TEST_F(Sharing, NeverStartsForTinyKernels) { EXPECT_EQ(share_of_time(20, 10), 0); }

TEST_F(Sharing, GoesOnForLongKernelsEvenInAChain) {
  EXPECT_GT(share_of_time(20'000, 20'200), 0.99);
}

TEST_F(Sharing, GoesOnWhileItPays) { EXPECT_GT(share_of_time(1000, 700), 0.95); }

TEST_F(Sharing, IsSeldomTriedWhileItCosts) {
  const double share = share_of_time(300, 900);
  EXPECT_GT(share, 0);
  EXPECT_LT(share, 0.02);
}

TEST_F(Sharing, FollowsTheWork) {
  EXPECT_LT(share_of_time(300, 900), 0.02);
  EXPECT_GT(share_of_time(2000, 1200), 0.95);
  EXPECT_LT(share_of_time(20, 400), 0.01);
  EXPECT_GT(share_of_time(1000, 700), 0.95);
  // This looks like a gain, until the helper next steps out.
  EXPECT_LT(share_of_time(20, 600), 0.1);
}

}  // namespace
}  // namespace lockstep
