#pragma once

#include <string_view>

#include "runtime/execute/options.h"

namespace lockstep::conformance {

// The short value of --runtime that picks it.
[[nodiscard]] constexpr std::string_view runtime_flag(Runtime runtime) {
  return runtime == Runtime::kStreaming ? "tmr" : "hbg";
}

}  // namespace lockstep::conformance
