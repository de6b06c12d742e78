#pragma once

#include <string>

#include "conformance/diagnose/record.h"

namespace lockstep::conformance {

// A row for each block of a run at TraceLevel::kPmu, by task, block and lane. Each row says that it
// is simulated, so that the mark survives filtering.
[[nodiscard]] std::string pmu_csv(const RunRecord& record);

}  // namespace lockstep::conformance
