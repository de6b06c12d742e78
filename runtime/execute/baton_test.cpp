#include "runtime/execute/baton.h"

#include <gtest/gtest.h>

#include <latch>
#include <thread>
#include <vector>

namespace lockstep {
namespace {

TEST(Batons, AreRecalledInTheMiddleOfAKernel) {
  Baton baton(/*is_shared=*/true);
  ASSERT_TRUE(baton.can_be_kept());
  std::latch had_a_turn(1);
  const std::scoped_lock lock(baton);
  baton.start_keeping();
  const std::jthread other([&] {
    const std::scoped_lock turn(baton);
    had_a_turn.count_down();
  });
  EXPECT_FALSE(baton.keep_during([&] { had_a_turn.wait(); }));
  EXPECT_EQ(baton.kernels(), 1U);
}

// Otherwise the keeper would start again after each recall, and the other thread never get in.
TEST(Batons, CannotBeKeptWhileAThreadWaits) {
  Baton baton(/*is_shared=*/true);
  std::unique_lock lock(baton);
  std::jthread other([&] { const std::scoped_lock turn(baton); });
  while (baton.can_be_kept()) std::this_thread::yield();
  lock.unlock();
  other.join();
  EXPECT_TRUE(baton.can_be_kept());
}

// Each turn is a plain update, so two at once lose one, and TSan sees them.
TEST(Batons, HaveOneHolderWhileTheyAreKeptAndRecalled) {
  constexpr std::uint64_t kOthers = 2;
  constexpr std::uint64_t kTurnsEach = 200;
  Baton baton(/*is_shared=*/true);
  volatile std::uint64_t turns = 0;
  std::uint64_t own_turns = 0;
  std::latch done(kOthers);
  {
    std::vector<std::jthread> others;
    while (others.size() < kOthers) {
      others.emplace_back([&] {
        for (std::uint64_t turn = 0; turn < kTurnsEach; ++turn) {
          std::this_thread::yield();
          const std::scoped_lock lock(baton);
          turns = turns + 1;
        }
        done.count_down();
      });
    }
    while (!done.try_wait()) {
      const std::scoped_lock lock(baton);
      baton.start_keeping();
      bool is_kept = true;
      for (int kernel = 0; kernel < 100 && is_kept; ++kernel, ++own_turns) {
        turns = turns + 1;
        is_kept = baton.keep_during([&] {
          if (kernel % 32 == 31) std::this_thread::yield();
        });
      }
      if (is_kept) baton.stop_keeping();
    }
  }
  EXPECT_EQ(turns, own_turns + kOthers * kTurnsEach);
}

}  // namespace
}  // namespace lockstep
