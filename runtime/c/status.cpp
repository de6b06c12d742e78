#include <algorithm>
#include <array>

#include "runtime/c/handles.h"

namespace lockstep::c {
namespace {

using enum ErrorCode;

constexpr auto kStatuses = std::to_array<std::pair<ErrorCode, lockstep_status>>({
    {kInvalidArgument, LOCKSTEP_INVALID_ARGUMENT},
    {kInvalidState, LOCKSTEP_INVALID_STATE},
    {kInvalidProgram, LOCKSTEP_INVALID_PROGRAM},
    {kViewOutOfBounds, LOCKSTEP_VIEW_OUT_OF_BOUNDS},
    {kUninitializedRead, LOCKSTEP_UNINITIALIZED_READ},
    {kUnwrittenOutput, LOCKSTEP_UNWRITTEN_OUTPUT},
    {kWriteToInput, LOCKSTEP_WRITE_TO_INPUT},
    {kSyncStartTooWide, LOCKSTEP_SYNC_START_TOO_WIDE},
    {kHostElementAccess, LOCKSTEP_HOST_ELEMENT_ACCESS},
    {kInvalidPacket, LOCKSTEP_INVALID_PACKET},
    {kOutOfMemory, LOCKSTEP_OUT_OF_MEMORY},
    {kKernelFailed, LOCKSTEP_KERNEL_FAILED},
    {kKernelTimeout, LOCKSTEP_KERNEL_TIMEOUT},
    {kDeadlock, LOCKSTEP_DEADLOCK},
    {kDeviceFault, LOCKSTEP_DEVICE_FAULT},
    {kStreamInUse, LOCKSTEP_STREAM_IN_USE},
    {kIllegalInCapture, LOCKSTEP_ILLEGAL_IN_CAPTURE},
    {kIoError, LOCKSTEP_IO_ERROR},
});
static_assert(kStatuses.size() == std::to_underlying(kIoError) + 1, "kIoError is the last code");

}  // namespace

lockstep_status status_of(ErrorCode code) {
  return std::ranges::find(kStatuses, code, [](const auto& row) { return row.first; })->second;
}

lockstep_status report(lockstep_device* device, Error error) noexcept {
  if (device != nullptr) device->last_error = std::move(error.message);
  return status_of(error.code);
}

lockstep_status report_exception(lockstep_device* device) noexcept {
  // Only an orchestration throws anything but bad_alloc.
  Status status = or_out_of_memory([]() -> Status {
    try {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      return fail(kInvalidProgram, std::string("the orchestration threw: ") + error.what());
    } catch (...) {
      return fail(kInvalidProgram, "the orchestration threw");
    }
  });
  return report(device, std::move(status).error());
}

}  // namespace lockstep::c

const char* lockstep_status_name(lockstep_status status) {
  for (const auto& [code, number] : lockstep::c::kStatuses) {
    // The names are string literals, and so end in a null.
    if (number == status)
      return lockstep::name_of(code).data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
  }
  return status == LOCKSTEP_OK ? "ok" : "unknown";
}

const char* lockstep_last_error(const lockstep_device* device) {
  return device == nullptr ? "there is no device" : device->last_error.c_str();
}
