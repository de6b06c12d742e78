#pragma once

#include <optional>

#include "runtime/base/faults.h"

namespace lockstep::fuzz {

// Decides which driver calls of one operation fail, and remembers those that did.
class FaultPlan {
 public:
  // Lets `skipped` calls pass, then fails one or, if `lasting`, all.
  void arm(std::uint32_t skipped, bool lasting) {
    reset();
    to_skip_ = skipped;
    lasting_ = lasting;
  }
  void disarm() { to_skip_.reset(); }
  // Forgets too.
  void reset() { *this = {}; }

  bool fails(DriverCall call) {
    if (!to_skip_) return false;
    if (*to_skip_ > 0) {
      --*to_skip_;
      return false;
    }
    if (!lasting_) disarm();
    if (!first_error_) first_error_ = injected_fault(call).code;
    failed_a_release_ = failed_a_release_ || call == DriverCall::kRelease;
    return true;
  }

  [[nodiscard]] std::optional<ErrorCode> first_error() const { return first_error_; }
  [[nodiscard]] bool failed_a_release() const { return failed_a_release_; }

 private:
  std::optional<std::uint32_t> to_skip_;
  bool lasting_ = false;
  std::optional<ErrorCode> first_error_;
  bool failed_a_release_ = false;
};

}  // namespace lockstep::fuzz
