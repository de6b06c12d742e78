#pragma once

#include "fuzz/sources/script.h"

namespace lockstep::fuzz::sources {

// For a complaint: a line for each tensor and step. Buffers are numbered as views count them.
[[nodiscard]] std::string script_text(const Script& script);

}  // namespace lockstep::fuzz::sources
