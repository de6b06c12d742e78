// The performance monitoring unit: how a kernel's counters get from its core to an AICPU.
#pragma once

#include <array>
#include <cstdint>

namespace lockstep {

// Only what a simulator knows. A chip with n counters has the first n.
enum class PmuCounter : std::uint8_t {
  // Of the system counter, from ACK to FIN.
  kTicks,
  kTensorArgs,
  kStridedArgs,
  // The sizes of the task's whole views, by their tags. A block may touch less.
  kViewBytesRead,
  kViewBytesWritten,
  kBarriers,
  kAsyncCopies,
  kAsyncCopyBytes,
  kCounterWaits,
  kScalarArgs,
};
inline constexpr std::uint32_t kMaxPmuCounters = 10;

using PmuCounts = std::array<std::uint64_t, kMaxPmuCounters>;

// One core's words that its AICPU can read. Each chip has its own layout for them.
using PmuMemory = std::array<std::uint64_t, 22>;

struct PmuPath {
  std::uint32_t counters;
  // Whether a kernel's counts outlast the next kernel on its core. If not, none may be queued
  // behind it while they are wanted.
  bool outlasts_next_kernel;
  // On the core, before it writes FIN(token).
  void (*store)(PmuMemory& memory, std::uint32_t token, const PmuCounts& counts);
  // On the AICPU, once it has seen that. False if the counts are known to be another kernel's.
  bool (*collect)(const PmuMemory& memory, std::uint32_t token, PmuCounts& counts);
};

}  // namespace lockstep
