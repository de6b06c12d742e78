#pragma once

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
};

}  // namespace lockstep
