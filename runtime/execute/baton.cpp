#include "runtime/execute/baton.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

#include "runtime/base/error.h"

namespace lockstep {
namespace {

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

}  // namespace

void relax(std::uint32_t round) {
  constexpr std::uint32_t kRoundsPerYield = 128;
  if (round % kRoundsPerYield == kRoundsPerYield - 1) std::this_thread::yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

Baton::Baton(bool is_shared)
    : is_shared_(is_shared),
      can_be_recalled_(!is_shared || membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)) {}

void Baton::wait() {
  waiters_.fetch_add(1, std::memory_order_relaxed);
  std::uint32_t round = 0;
  do {
    while (held_.load(std::memory_order_relaxed)) {
      if (keeping_.load(std::memory_order_relaxed) == Keeping::kKept) recall();
      relax(round++);
    }
  } while (held_.exchange(true, std::memory_order_acquire));
  waiters_.fetch_sub(1, std::memory_order_relaxed);
}

// Whoever ends the recall decides who has the baton: the keeper goes on holding it, and this thread
// unlocks it in the keeper's place.
void Baton::recall() {
  // A short kernel ends sooner than the fence would.
  constexpr std::uint32_t kRoundsBeforeFence = 32;
  const std::scoped_lock lock(recalling_);
  Keeping expected = Keeping::kKept;
  if (!keeping_.compare_exchange_strong(expected, Keeping::kRecalled)) return;
  for (std::uint32_t round = 0; keeping_.load() == Keeping::kRecalled; relax(round++)) {
    if (round < kRoundsBeforeFence) continue;
    // After this, either the keeper's last store is visible here, or its next load sees the recall.
    if (round == kRoundsBeforeFence)
      invariant(membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED), "a registered process has fences");
    expected = Keeping::kRecalled;
    if (kernel_edges_.load(std::memory_order_acquire) % 2 == 1 &&
        keeping_.compare_exchange_strong(expected, Keeping::kNo)) {
      unlock();
    }
  }
}

void Baton::stop_keeping() {
  if (!is_shared_)
    keeping_.store(Keeping::kNo, std::memory_order_relaxed);
  else if (keeping_.exchange(Keeping::kNo) == Keeping::kNo)
    lock();
}

}  // namespace lockstep
