#pragma once

#include "arch/arch.h"

namespace lockstep {

// One die of 24 clusters.
inline constexpr Arch kA2a3{
    .name = "a2a3",
    .id = ArchId{1},
    .clusters = 24,
    .aicpu_threads = 4,
    .counter_hz = 50'000'000,
    .aicpu_sees_dma = false,
};

}  // namespace lockstep
