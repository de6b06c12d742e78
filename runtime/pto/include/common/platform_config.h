// For kernels. An object that includes this is compiled once for each chip.
#pragma once

#include "../lockstep_pto/kernel_side.h"

constexpr uint64_t PLATFORM_PROF_SYS_CNT_FREQ = LOCKSTEP_PTO_COUNTER_HZ;
