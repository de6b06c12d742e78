#include "runtime/execute/sharing.h"

#include <algorithm>
#include <utility>

namespace lockstep {
namespace {

// Per kernel. Below the first sharing never pays, and from the second on it never costs much.
constexpr std::uint64_t kTinyNs = 150;
constexpr std::uint64_t kLongNs = 4000;

constexpr std::uint64_t kWindowOutNs = 20'000;
constexpr std::uint64_t kWindowInNs = 100'000;
// Kernels may have become shorter meanwhile, which would look like a gain.
constexpr std::uint64_t kLongestTrialNs = 8'000'000;
constexpr std::uint64_t kFirstPauseNs = 250'000;
constexpr std::uint64_t kLongestPauseNs = 16'000'000;

}  // namespace

std::uint64_t SharingJudge::close_window(Throughput now) {
  const Throughput start = std::exchange(window_start_, now);
  own_ = {};
  return (now.ns - start.ns) / std::max<std::uint64_t>(now.kernels - start.kernels, 1);
}

bool SharingJudge::should_join(Throughput now) {
  if (now.ns < window_start_.ns + kWindowOutNs) return false;
  const std::uint64_t pace = close_window(now);
  const bool is_other_work = pace > 2 * pace_without_;
  if (pace < kTinyNs || (pace < kLongNs && now.ns < next_trial_ns_ && !is_other_work)) return false;
  pace_without_ = pace;
  joined_ns_ = now.ns;
  return true;
}

bool SharingJudge::should_leave(Throughput now) {
  if (now.ns < window_start_.ns + kWindowInNs) return false;
  const bool has_long_kernels = own_.ns > own_.kernels * kLongNs;
  const std::uint64_t pace = close_window(now);
  if (has_long_kernels || pace >= kLongNs) return false;
  if (pace >= pace_without_) {
    pause_ns_ = std::clamp(2 * pause_ns_, kFirstPauseNs, kLongestPauseNs);
    next_trial_ns_ = now.ns + pause_ns_;
    return true;
  }
  // No number of threads explains more than this, so the work has changed.
  const bool is_other_work = pace * (threads_ + 1) < pace_without_;
  pause_ns_ = next_trial_ns_ = 0;
  return is_other_work || now.ns > joined_ns_ + kLongestTrialNs;
}

}  // namespace lockstep
