#pragma once

#include <string>

#include "conformance/diagnose/record.h"

namespace lockstep::conformance {

// The run's rings, scopes and critical path as one JSON object. docs/diagnostics.md has the keys.
[[nodiscard]] std::string statistics_json(const RunRecord& record);

}  // namespace lockstep::conformance
