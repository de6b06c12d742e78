// A property of the project's own, over Lockstep's generated programs.
#include <gtest/gtest.h>

#include "props/properties/property.h"

namespace props = lockstep::props;

// This project runs only streamed, with a single scheduler.
TEST(OurDeployment, UpholdsEveryClaim) {
  const props::RigOptions ours{.aicpu_threads = 2, .runtime = lockstep::Runtime::kStreaming};
  int tried = 0;
  props::for_all(
      30, props::programs_with(props::Mistakes::kSometimes),
      [&](props::Rig& rig, const props::Drawn& drawn) {
        ++tried;
        return rig.examine(draw_trial(drawn.program, drawn.seed, ours, props::Effort::kSampled));
      });
  EXPECT_GT(tried, 0);
}
