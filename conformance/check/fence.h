#pragma once

#include "conformance/check/crew.h"
#include "conformance/check/shadow.h"
#include "runtime/base/sanitizers.h"

namespace lockstep::conformance {

#if LOCKSTEP_ASAN
inline constexpr bool kCanFence = true;
#else
inline constexpr bool kCanFence = false;
#endif

// On each side of a window.
inline constexpr std::int64_t kFenceBytes = 4096;

// While it lives, ASan ends the process if a kernel touches what lies near the declared elements of
// a shadow, and its report is followed by a `stray-read` line that names the kernel. This replaces
// any other error report callback. Without ASan it does nothing.
class Fence {
 public:
  // Both must outlive it.
  Fence(const Shadow& shadow, const Launch& launch);
  Fence(const Fence&) = delete;
  Fence& operator=(const Fence&) = delete;
  ~Fence();

 private:
  void set(bool closed) const;
  static void explain(const char* report);

  [[maybe_unused]] const Shadow& shadow_;
  [[maybe_unused]] const Launch& launch_;
};

}  // namespace lockstep::conformance
