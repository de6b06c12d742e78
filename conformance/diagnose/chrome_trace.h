#pragma once

#include <string>

#include "conformance/diagnose/record.h"

namespace lockstep::conformance {

// The run's swimlanes and dependency arrows as Chrome trace JSON, for Perfetto.
[[nodiscard]] std::string chrome_trace(const RunRecord& record);

}  // namespace lockstep::conformance
