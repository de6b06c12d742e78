#pragma once

#include <map>
#include <vector>

#include "conformance/check/runs.h"
#include "runtime/base/memory.h"

namespace lockstep::conformance {

// Which elements of each tensor hold no sound value, and why.
class Definedness {
 public:
  // The origin of elements that nothing has written. Any other is the caller's to number.
  static constexpr std::uint32_t kUnwritten = kNoIndex;

  struct Stretch {
    Run run;
    std::uint32_t origin;
  };

  // Every element starts defined.
  explicit Definedness(std::size_t tensors = 0) : tensors_(tensors) {}

  void define(std::uint32_t tensor, const Runs& runs);
  void spoil(std::uint32_t tensor, const Runs& runs, std::uint32_t origin);
  // The undefined parts of these runs, in order.
  [[nodiscard]] std::vector<Stretch> within(std::uint32_t tensor, const Runs& runs) const;

 private:
  // By where each ends.
  std::vector<std::map<std::int64_t, Stretch>> tensors_;
};

}  // namespace lockstep::conformance
