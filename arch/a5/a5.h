#pragma once

#include "arch/arch.h"

namespace lockstep {

// Two dies of 18 clusters.
inline constexpr Arch kA5{
    .name = "a5",
    .id = ArchId{2},
    .clusters = 36,
    .aicpu_threads = 5,
    .counter_hz = 1'000'000'000,
    .aicpu_sees_dma = true,
};

}  // namespace lockstep
