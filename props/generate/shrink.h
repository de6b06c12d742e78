// Makes failing programs small.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "props/program/program.h"

namespace lockstep::props {

// The programs that are one step simpler than a given one, boldest first, each built on demand.
// They are well formed but need not be valid or free of races, and every chain of such steps ends.
// For RapidCheck, map rc::seq::range(0, size()) through at().
class SimplerPrograms {
 public:
  explicit SimplerPrograms(Program program);

  [[nodiscard]] std::size_t size() const { return edits_.size(); }
  [[nodiscard]] Program at(std::size_t position) const;

 private:
  Program program_;
  std::vector<std::function<void(Program&)>> edits_;
};

// Takes simpler programs for as long as one still fails. `program` itself is taken to fail.
[[nodiscard]] Program shrink(Program program,
                             const std::function<bool(const Program&)>& still_fails);

}  // namespace lockstep::props
