// For orchestrations that read or write device memory through pointers.
#pragma once

#include "../lockstep_pto/run.h"

// An orchestration calls this before it looks at what kernels write, so tasks get their turn.
inline void cache_invalidate_range(const void* /*start*/, size_t /*bytes*/,
                                   lockstep_pto::Site site = lockstep_pto::Site::here()) {
  lockstep_pto::poll(site);
}

inline void cache_flush_range(const void* /*start*/, size_t /*bytes*/) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
