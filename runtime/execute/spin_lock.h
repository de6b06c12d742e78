#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

namespace lockstep {

// One round of a busy wait. Gives up the processor now and then, in case the machine is overloaded.
inline void relax(std::uint32_t round) {
  constexpr std::uint32_t kRoundsPerYield = 128;
  if (round % kRoundsPerYield == kRoundsPerYield - 1) std::this_thread::yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

// For short sections that are entered once per task, where a mutex's second atomic would show.
class SpinLock {
 public:
  void lock() {
    while (held_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      for (std::uint32_t round = 0; held_.load(std::memory_order_relaxed); ++round) relax(round);
    }
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_ = false;
};

}  // namespace lockstep
