#pragma once

#include <string>

#include "conformance/parity/report.h"

namespace lockstep::conformance {

// One test case per case of the report. Characters that XML cannot hold, and bytes that are not
// UTF-8, appear as backslash escapes.
[[nodiscard]] std::string junit_xml(const GateReport& report);

}  // namespace lockstep::conformance
