// For kernels.
#pragma once

#include "lockstep_pto/kernel_side.h"

// A host thread's stores need no waiting for.
inline void pipe_sync() {}
