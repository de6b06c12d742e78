#include "runtime/base/error.h"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

namespace lockstep {

std::string_view name_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalidArgument: return "invalid-argument";
    case ErrorCode::kInvalidState: return "invalid-state";
    case ErrorCode::kInvalidProgram: return "invalid-program";
    case ErrorCode::kViewOutOfBounds: return "view-out-of-bounds";
    case ErrorCode::kUninitializedRead: return "uninitialized-read";
    case ErrorCode::kUnwrittenOutput: return "unwritten-output";
    case ErrorCode::kWriteToInput: return "write-to-input";
    case ErrorCode::kSyncStartTooWide: return "sync-start-too-wide";
    case ErrorCode::kHostElementAccess: return "host-element-access";
    case ErrorCode::kInvalidPacket: return "invalid-packet";
    case ErrorCode::kOutOfMemory: return "out-of-memory";
    case ErrorCode::kKernelFailed: return "kernel-failed";
    case ErrorCode::kKernelTimeout: return "kernel-timeout";
    case ErrorCode::kDeadlock: return "deadlock";
    case ErrorCode::kDeviceFault: return "device-fault";
    case ErrorCode::kStreamInUse: return "stream-in-use";
    case ErrorCode::kIllegalInCapture: return "illegal-in-capture";
    case ErrorCode::kIoError: return "io-error";
  }
  abort_on_broken_invariant("every error code has a name", std::source_location::current());
}

std::string to_string(const Error& error) {
  return fmt::format("error[{}]: {}", name_of(error.code), error.message);
}

void abort_on_broken_invariant(const char* claim, std::source_location site) {
  fmt::print(stderr, "lockstep: broken invariant at {}:{}: {}\n", site.file_name(), site.line(),
             claim);
  std::abort();
}

}  // namespace lockstep
