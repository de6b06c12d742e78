#pragma once

#include <optional>
#include <string>

#include "runtime/worker/worker.h"

namespace lockstep::conformance {

// The trace of the worker's last run, which came from an orchestration, as Chrome trace JSON with a
// lane for each core that ran something. With a `seed`, the times are marked as simulated.
[[nodiscard]] std::string chrome_trace(const Trace& trace, Worker& worker,
                                       std::optional<std::uint64_t> seed);

}  // namespace lockstep::conformance
