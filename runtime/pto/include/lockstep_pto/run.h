// The run that an orchestration belongs to, and the ways in which it fails.
#pragma once

#include <cstdarg>
#include <cstdio>
#include <stdexcept>

#include "chip_tensor.h"

class AssertionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace lockstep_pto {

// Set while the entry runs on this thread.
__attribute__((visibility("hidden"))) inline thread_local const Table* current_table = nullptr;

[[noreturn]] inline void fail_assertion(const char* claim, Site site) {
  const char* slash = strrchr(site.file, '/');
  Thrown message;
  std::snprintf(message.text, sizeof(message.text), "assertion failed at %s:%u: %s",
                slash != nullptr ? slash + 1 : site.file, site.line, claim);
  throw AssertionError(message.text);
}

inline const Table& table() {
  if (current_table == nullptr) {
    throw AssertionError("the runtime is called only from the entry, on the entry's thread");
  }
  return *current_table;
}

// Takes an orchestration out of a loop that waits for a run which has failed.
struct Abandoned {};

inline void poll(Site site) {
  if (!table().poll(table().run, site)) throw Abandoned();
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

inline void log(LogLevel level, Site site, const char* format, ...) {
  if (current_table == nullptr || level < current_table->least_logged) return;
  Thrown message;
  va_list values;
  va_start(values, format);
  std::vsnprintf(message.text, sizeof(message.text), format, values);
  va_end(values);
  table().log(table().run, level, message.text, site);
}

inline void report_fatal(Site site, int32_t code, const char* format = nullptr, ...) {
  Thrown message;
  va_list values;
  va_start(values, format);
  std::vsnprintf(message.text, sizeof(message.text), format != nullptr ? format : "", values);
  va_end(values);
  table().fatal(table().run, code, message.text, site);
}

// An argument and where it was passed, for functions whose last parameter is a pack.
template <class T>
struct Located {
  Located(const T& argument, Site where = Site::here()) : value(argument), site(where) {}

  const T& value;
  Site site;
};

}  // namespace lockstep_pto

#define LOCKSTEP_PTO_HERE (::lockstep_pto::Site{__FILE__, __LINE__})
#define LOCKSTEP_PTO_LOG(level, ...) \
  ::lockstep_pto::log(::lockstep_pto::LogLevel::level, LOCKSTEP_PTO_HERE, __VA_ARGS__)

#define LOG_DEBUG(...) LOCKSTEP_PTO_LOG(kDebug, __VA_ARGS__)
#define LOG_INFO(...) LOCKSTEP_PTO_LOG(kInfo, __VA_ARGS__)
#define LOG_TIMING(...) LOCKSTEP_PTO_LOG(kTiming, __VA_ARGS__)
#define LOG_WARN(...) LOCKSTEP_PTO_LOG(kWarn, __VA_ARGS__)
#define LOG_ERROR(...) LOCKSTEP_PTO_LOG(kError, __VA_ARGS__)

#define rt_report_fatal(...) ::lockstep_pto::report_fatal(LOCKSTEP_PTO_HERE, __VA_ARGS__)

#define always_assert(...) \
  ((__VA_ARGS__) ? void() : ::lockstep_pto::fail_assertion(#__VA_ARGS__, LOCKSTEP_PTO_HERE))
#ifdef NDEBUG
#define debug_assert(...) ((void)0)
#else
#define debug_assert(...) always_assert(__VA_ARGS__)
#endif

#ifndef SPIN_WAIT_HINT
#define SPIN_WAIT_HINT() ::lockstep_pto::poll(LOCKSTEP_PTO_HERE)
#endif

#define PTO2_ERROR_NONE 0
#define PTO2_ERROR_INVALID_ARGS 5
#define PTO2_ERROR_EXPLICIT_ORCH_FATAL 9
