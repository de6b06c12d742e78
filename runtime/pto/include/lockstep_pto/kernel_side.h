// What every header for kernels brings.
#pragma once

#include "chip_tensor.h"
#include "guard.h"

// pto-isa defines these too, and a kernel that finds them missing spells them for the device.
#ifndef __gm__
#define __gm__
#endif
#ifndef __aicore__
#define __aicore__
#endif

// The host's clock, in ticks of the chip's counter, which pto-isa lacks on a CPU. As a template, it
// gives way to any function of this name.
extern "C" uint64_t lockstep_pto_system_counter();
#ifndef get_sys_cnt
template <class = void>
uint64_t get_sys_cnt() {
  return lockstep_pto_system_counter();
}
#endif
