#pragma once

#include <cstdint>
#include <functional>

#include "runtime/base/error.h"

namespace lockstep {

// The driver calls that can fail on a real device.
enum class DriverCall : std::uint8_t {
  kAllocate,
  kCopy,
  // Of a stream or an event.
  kCreate,
  // Of any operation on a stream.
  kEnqueue,
  // Of a stream, an event or a context's memory.
  kRelease,
};

// Asked before each such call; true makes it fail and change nothing. For testing error paths.
using FaultSource = std::function<bool(DriverCall)>;

[[nodiscard]] Error injected_fault(DriverCall call);

[[nodiscard]] inline Status attempt(const FaultSource& faults, DriverCall call) {
  if (faults && faults(call)) [[unlikely]]
    return std::unexpected(injected_fault(call));
  return {};
}

}  // namespace lockstep
