// Judges loosely declared sources by what they really do with memory that nothing has written.
#pragma once

#include "runtime/pto/trial.h"

namespace lockstep::pto {

struct Settlement {
  RunReport report;
  // The elements of each OUT tensor that nothing wrote, and which keep the caller's contents.
  std::vector<Elements> unwritten;
  Observations observed;
};

// Runs it with these options, and again under other poisons if any memory starts undefined.
// If the results depend on that memory it fails with kUninitializedRead, after some more runs that
// find the buffer and the first task affected. Otherwise the first run's results are copied to the
// caller's tensors. A failure copies nothing. Only the first run is traced, wrapped or logged, and
// `first` may make it; the worker's last run may be any of them.
[[nodiscard]] Result<Settlement> run_and_settle(Executable& executable, const RunOptions& options,
                                                const Execute& first = {});

}  // namespace lockstep::pto
