#pragma once

#include <algorithm>

#include "arch/arch.h"

namespace lockstep {

struct A2a3CompletionEntry {
  std::uint64_t address;
  std::uint32_t expected_value;
  // 0 is the copy engine, the only one simulated.
  std::uint32_t engine;
  CompletionType type;
  std::uint32_t padding;
};
static_assert(sizeof(A2a3CompletionEntry) == 24 &&
              offsetof(A2a3CompletionEntry, expected_value) == 8 &&
              offsetof(A2a3CompletionEntry, engine) == 12 &&
              offsetof(A2a3CompletionEntry, type) == 16);

// The counters are the core's own registers. The AICPU reads them after FIN, and the next kernel
// overwrites them.
struct A2a3Pmu {
  static constexpr std::uint32_t kCounters = 8;

  static void latch(PmuMemory& registers, std::uint32_t /*token*/, const PmuCounts& counts) {
    std::copy_n(counts.begin(), kCounters, registers.begin());
  }
  static bool read(const PmuMemory& registers, std::uint32_t /*token*/, PmuCounts& counts) {
    std::copy_n(registers.begin(), kCounters, counts.begin());
    return true;
  }
};

// One die of 24 clusters.
inline constexpr Arch kA2a3{
    .name = "a2a3",
    .id = ArchId{1},
    .clusters = 24,
    .aicpu_threads = 4,
    .counter_hz = 50'000'000,
    .aicpu_sees_dma = false,
    .watermark_batch = 1,
    .completions = CompletionCodec::of<A2a3CompletionEntry>(),
    .pmu = {.counters = A2a3Pmu::kCounters,
            .outlasts_next_kernel = false,
            .store = A2a3Pmu::latch,
            .collect = A2a3Pmu::read},
};

}  // namespace lockstep
