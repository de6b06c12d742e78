// The C++ objects behind the C handles, for programs that register their own kernels or
// orchestrations and then launch from C.
#pragma once

#include <string>

#include "runtime/c/lockstep.h"
#include "runtime/launch/context.h"

// NOLINTBEGIN(readability-identifier-naming): the C header names them.
struct lockstep_device {
  lockstep::Device device;
  std::string last_error;
  std::uint32_t contexts = 0;
};

struct lockstep_context {
  lockstep_device& owner;
  lockstep::LaunchContext context;
};
// NOLINTEND(readability-identifier-naming)

namespace lockstep::c {

[[nodiscard]] lockstep_status status_of(ErrorCode code);

// Returns the code, and keeps the message in the device if there is one.
lockstep_status report(lockstep_device* device, Error error) noexcept;
// The same for the exception that is being handled.
lockstep_status report_exception(lockstep_device* device) noexcept;

// Calls a function that returns a Status, unless a pointer that it needs is null. Nothing escapes.
template <class Call>
lockstep_status guarded(lockstep_device* device, bool has_pointers, const Call& call) noexcept {
  try {
    Status status = has_pointers ? call() : fail(ErrorCode::kInvalidArgument, "a pointer is null");
    return status ? LOCKSTEP_OK : report(device, std::move(status).error());
  } catch (...) {
    return report_exception(device);
  }
}

// Stores a result's value, as its C type, if it has one.
template <class Value, class Plain>
Status store(Result<Value> result, Plain* destination) {
  LOCKSTEP_TRY(result);
  *destination = static_cast<Plain>(*result);
  return {};
}

}  // namespace lockstep::c
