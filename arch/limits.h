#pragma once

#include "arch/arch.h"

namespace lockstep {

// For a static_assert beside each list of chips. Every scheduler needs a cluster.
constexpr bool is_within_limits(const Arch* arch) {
  return arch->id != ArchId{} && arch->clusters >= 2 && arch->clusters <= kMaxClusters &&
         arch->aicpu_threads >= 2 && arch->aicpu_threads <= kMaxAicpuThreads &&
         arch->clusters >= arch->aicpu_threads - 1 && arch->counter_hz > 0 &&
         arch->watermark_batch > 0 && arch->completions.entry_bytes <= kMaxCompletionEntryBytes &&
         arch->pmu.counters <= kMaxPmuCounters;
}

}  // namespace lockstep
