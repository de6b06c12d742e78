#pragma once

#include <string>

#include "conformance/diagnose/record.h"
#include "props/program/file.h"

namespace lockstep::conformance {

// The run's swimlanes and dependency arrows as Chrome trace JSON, for Perfetto.
[[nodiscard]] std::string chrome_trace(const RunRecord& record);
// The same text, a piece at a time.
void write_chrome_trace(const RunRecord& record, const props::TextSink& sink);

}  // namespace lockstep::conformance
