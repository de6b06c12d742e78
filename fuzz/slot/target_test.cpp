#include "fuzz/slot/target.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fuzz/support/seed_files.h"

namespace lockstep::fuzz {
namespace {

TEST(SlotSeeds, AgreeWithTheModelAndMeetEveryOutcome) {
  const SlotTarget target;
  Tally tally;
  for (const auto& [name, bytes] : seed_files("slot")) {
    EXPECT_EQ(target.examine(bytes, &tally), std::nullopt) << name;
  }
  for (const char* outcome :
       {"seal: success", "seal: out-of-memory", "load: success", "load: invalid-packet",
        "load: out-of-memory", "load: invalid-argument", "execute: success",
        "execute: invalid-state", "execute: invalid-argument", "execute: kernel-timeout"}) {
    EXPECT_THAT(tally, testing::Contains(testing::Key(outcome)));
  }
}

}  // namespace
}  // namespace lockstep::fuzz
