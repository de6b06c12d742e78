#pragma once

#include <algorithm>

#include "arch/arch.h"

namespace lockstep {

struct A5CompletionEntry {
  std::uint64_t address;
  // For engines that name a transfer by more than its event. The copy engine leaves it zero.
  std::uint64_t backend_cookie;
  std::uint32_t expected_value;
  // 0 is the copy engine, the only one simulated.
  std::uint32_t engine;
  CompletionType type;
  std::uint32_t padding;
};
static_assert(sizeof(A5CompletionEntry) == 32 &&
              offsetof(A5CompletionEntry, expected_value) == 16 &&
              offsetof(A5CompletionEntry, engine) == 20 && offsetof(A5CompletionEntry, type) == 24);

// The core stages its counters in a ring of two slots, each a token and then the counts. The AICPU
// commits the slot of the token that has finished, while the next kernel may fill the other.
struct A5Pmu {
  static constexpr std::uint32_t kCounters = 10;
  static constexpr std::size_t kSlotWords = 1 + kCounters;
  static_assert(2 * kSlotWords <= PmuMemory().size());

  static void stage(PmuMemory& ring, std::uint32_t token, const PmuCounts& counts) {
    std::uint64_t* slot = &ring[token % 2 * kSlotWords];
    slot[0] = token;
    std::copy_n(counts.begin(), kCounters, slot + 1);
  }
  static bool commit(const PmuMemory& ring, std::uint32_t token, PmuCounts& counts) {
    const std::uint64_t* slot = &ring[token % 2 * kSlotWords];
    std::copy_n(slot + 1, kCounters, counts.begin());
    return slot[0] == token;
  }
};

// Two dies of 18 clusters.
inline constexpr Arch kA5{
    .name = "a5",
    .id = ArchId{2},
    .clusters = 36,
    .aicpu_threads = 5,
    .counter_hz = 1'000'000'000,
    .aicpu_sees_dma = true,
    .watermark_batch = 16,
    .completions = CompletionCodec::of<A5CompletionEntry>(),
    .pmu = {.counters = A5Pmu::kCounters,
            .outlasts_next_kernel = true,
            .store = A5Pmu::stage,
            .collect = A5Pmu::commit},
};

}  // namespace lockstep
