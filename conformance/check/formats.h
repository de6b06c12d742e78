// Findings for scripts and for code review.
#pragma once

#include <span>
#include <string>

#include "conformance/check/finding.h"

namespace lockstep::conformance {

// A JSON list with an object for each, as docs/checker.md describes.
[[nodiscard]] std::string findings_json(std::span<const Finding> findings);

// A SARIF 2.1.0 log. A finding with no source line of its own is placed in `program`, if that is
// not empty. Paths under the working directory are written relative to it.
[[nodiscard]] std::string findings_sarif(std::span<const Finding> findings,
                                         const std::string& program = "");

}  // namespace lockstep::conformance
