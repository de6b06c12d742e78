// A streamed run's use of its rings, in the words of the flags that size them.
#pragma once

#include <string>

#include "runtime/execute/rings.h"

namespace lockstep::conformance {

[[nodiscard]] std::string ring_use_text(const RingUse& use);
[[nodiscard]] std::string ring_use_json(const RingUse& use);

}  // namespace lockstep::conformance
