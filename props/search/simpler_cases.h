#pragma once

#include <functional>

#include "props/generate/shrink.h"
#include "props/oracles/trial.h"

namespace lockstep::props {

// The cases that are one step simpler than a given one, each built on demand: with fewer trials,
// with fewer runs, with a plainer setup of one run, and then with a simpler program. Every chain of
// such steps ends.
class SimplerCases {
 public:
  explicit SimplerCases(Case trials);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Case at(std::size_t position) const;

 private:
  Case trials_;
  std::vector<std::function<void(Case&)>> edits_;
  // Of the last few trials, the last first.
  std::vector<SimplerPrograms> programs_;
  std::size_t size_ = 0;
};

// A simpler program has other schedules and needs less room, which may hide a fault that is still
// there. Variant 0 is the case itself. The odd ones shrink small rings to what is needed now, or a
// few just under that, and those from 2 on draw the schedules and the places of faults anew.
[[nodiscard]] Case variant_of(Case trials, std::uint32_t variant);

}  // namespace lockstep::props
