#pragma once

#include "conformance/cli/arguments.h"
#include "conformance/cli/reply.h"

namespace lockstep::conformance {

// What `parity` and `merge` say of a report. It also writes the JUnit file. `campaign` is for the
// JSON of a shard.
[[nodiscard]] Reply gate_reply(const Arguments& arguments, GateReport report,
                               std::string campaign = "");

}  // namespace lockstep::conformance
