#pragma once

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
};

}  // namespace lockstep
