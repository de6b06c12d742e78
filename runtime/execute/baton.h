#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

namespace lockstep {

// The lock under which control actors take turns.
//
// A locked instruction costs as much as a short task. So a thread that is working alone may keep
// the baton while it runs kernels, and pays only plain stores. Another thread that wants the baton
// then recalls it: it gets it at once during a kernel, and otherwise when the next one has ended.
class Baton {
 public:
  // `is_shared` says whether more than one thread will use it.
  explicit Baton(bool is_shared);

  void lock() {
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      wait();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

  // Not while another thread waits for it, or on a system that could not recall it.
  [[nodiscard]] bool can_be_kept() const {
    return can_be_recalled_ && waiters_.load(std::memory_order_relaxed) == 0;
  }
  // These three are for the holder. It holds the baton again after each. No other thread may start
  // keeping until they have all returned.
  void start_keeping() { keeping_.store(Keeping::kKept, std::memory_order_release); }
  // Returns false if it was recalled, and others may have had turns.
  template <class Kernel>
  [[gnu::always_inline]] bool keep_during(const Kernel& kernel) {
    const std::uint64_t edges = kernel_edges_.load(std::memory_order_relaxed);
    kernel_edges_.store(edges + 1, std::memory_order_release);
    kernel();
    kernel_edges_.store(edges + 2, std::memory_order_release);
    // The processor's half of this fence is in recall().
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (keeping_.load(std::memory_order_relaxed) == Keeping::kKept) [[likely]]
      return true;
    stop_keeping();
    return false;
  }
  // Not after a recall.
  void stop_keeping();

  // Those run while it was kept. Any thread may ask.
  [[nodiscard]] std::uint64_t kernels() const {
    return kernel_edges_.load(std::memory_order_relaxed) / 2;
  }

 private:
  enum class Keeping : std::uint8_t { kNo, kKept, kRecalled };

  void wait();
  void recall();

  std::atomic<bool> held_ = false;
  std::atomic<Keeping> keeping_ = Keeping::kNo;
  const bool is_shared_;
  const bool can_be_recalled_;
  std::atomic<std::uint32_t> waiters_ = 0;
  // Odd during a kernel.
  std::atomic<std::uint64_t> kernel_edges_ = 0;
  // One thread recalls at a time, so that none takes another's recall for its own.
  std::mutex recalling_;
};

// One round of a busy wait. Gives up the processor now and then, in case the machine is overloaded.
void relax(std::uint32_t round);

}  // namespace lockstep
