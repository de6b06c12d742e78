#include "runtime/base/faults.h"

namespace lockstep {

Error injected_fault(DriverCall call) {
  switch (call) {
    case DriverCall::kAllocate:
      return {ErrorCode::kOutOfMemory, "the driver failed to allocate device memory"};
    case DriverCall::kCopy: return {ErrorCode::kDeviceFault, "the driver failed to copy"};
    case DriverCall::kCreate:
      return {ErrorCode::kDeviceFault, "the driver failed to create a stream or event"};
    case DriverCall::kEnqueue:
      return {ErrorCode::kDeviceFault, "the driver failed to enqueue an operation"};
    case DriverCall::kRelease: break;
  }
  return {ErrorCode::kDeviceFault, "the driver failed to release a resource"};
}

}  // namespace lockstep
