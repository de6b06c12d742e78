#include "runtime/schedule/fiber.h"

#include <gtest/gtest.h>

#include <cfenv>

namespace lockstep {
namespace {

TEST(Fibers, RoundAsTheirMakerDoesThoughTheirStackWasUsedBefore) {
  for (const int mode : {FE_DOWNWARD, FE_TONEAREST}) {
    ASSERT_EQ(std::fesetround(mode), 0);
    int seen = -1;
    Fiber fiber([&] { seen = std::fegetround(); });
    EXPECT_TRUE(fiber.resume());
    EXPECT_EQ(seen, mode);
  }
}

}  // namespace
}  // namespace lockstep
