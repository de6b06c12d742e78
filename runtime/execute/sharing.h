#pragma once

#include <cstdint>

namespace lockstep {

// All that an executor has done so far. Time between its runs does not count.
struct Throughput {
  std::uint64_t ns = 0;
  std::uint64_t kernels = 0;
};

// Decides for one helper thread when it takes part in runs.
//
// What it costs to hand a task to another thread depends on the graph, and tenfold on where the
// system has put the threads. So for kernels that are neither tiny nor long, the helper tries it,
// and stays only while tasks finish faster than they did without it.
class SharingJudge {
 public:
  explicit SharingJudge(std::uint32_t threads) : threads_(threads) {}

  // Ask the first while the helper is out, and the second while it is in.
  [[nodiscard]] bool should_join(Throughput now);
  [[nodiscard]] bool should_leave(Throughput now);

  void note_own_kernel(std::uint64_t ns) {
    own_.ns += ns;
    ++own_.kernels;
  }

 private:
  // Nanoseconds per kernel since the last, which starts a new window.
  std::uint64_t close_window(Throughput now);

  std::uint32_t threads_;
  Throughput window_start_;
  // The helper's own kernels in this window.
  Throughput own_;
  // When it last joined.
  std::uint64_t pace_without_ = 0;
  std::uint64_t joined_ns_ = 0;
  // These grow while trials fail.
  std::uint64_t pause_ns_ = 0;
  std::uint64_t next_trial_ns_ = 0;
};

}  // namespace lockstep
