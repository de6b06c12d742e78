// How Lockstep fails: bad input gives an Error, and only a broken invariant aborts.
#pragma once

#include <cstdint>
#include <expected>
#include <new>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>

namespace lockstep {

// Scripts match the names of these codes, so a name never changes.
enum class ErrorCode : std::uint8_t {
  kInvalidArgument,
  kInvalidState,
  kInvalidProgram,
  kViewOutOfBounds,
  kUninitializedRead,
  kUnwrittenOutput,
  kWriteToInput,
  kSyncStartTooWide,
  kHostElementAccess,
  kInvalidPacket,
  kOutOfMemory,
  kKernelFailed,
  kKernelTimeout,
  kDeadlock,
  kDeviceFault,
  kStreamInUse,
  kIllegalInCapture,
  kIoError,
};

// For example "uninitialized-read".
[[nodiscard]] std::string_view name_of(ErrorCode code);

struct Error {
  ErrorCode code;
  std::string message;

  friend bool operator==(const Error&, const Error&) = default;
};

// "error[code]: message".
[[nodiscard]] std::string to_string(const Error& error);

template <class T>
using Result = std::expected<T, Error>;
using Status = Result<void>;

[[nodiscard]] inline std::unexpected<Error> fail(ErrorCode code, std::string message) {
  return std::unexpected(Error{code, std::move(message)});
}

// Calls a function that returns a Result, and gives kOutOfMemory if the host's memory runs out.
template <class Call>
auto or_out_of_memory(const Call& call) -> decltype(call()) {
  try {
    return call();
  } catch (const std::bad_alloc&) {
    // Short enough to need no allocation.
    return fail(ErrorCode::kOutOfMemory, "no host memory");
  }
}

[[noreturn]] void abort_on_broken_invariant(const char* claim, std::source_location site);

// Aborts, in every build, unless `holds`. Never for anything that input can cause.
inline void invariant(bool holds, const char* claim,
                      std::source_location site = std::source_location::current()) {
  if (!holds) [[unlikely]]
    abort_on_broken_invariant(claim, site);
}

}  // namespace lockstep

// Returns the error of a failed Result from the enclosing function.
#define LOCKSTEP_TRY(expression)                            \
  do {                                                      \
    if (auto&& tried = (expression); !tried) [[unlikely]] { \
      return std::unexpected(std::move(tried).error());     \
    }                                                       \
  } while (false)
