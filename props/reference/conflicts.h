// Which tasks must wait for which, found by comparing sets. Tensors never alias and each has one
// dtype, so two views share a byte exactly when they share an element.
#pragma once

#include <vector>

#include "props/program/program.h"
#include "props/reference/bit_set.h"

namespace lockstep::props {

// Each list has one set of earlier tasks for each kernel task, all numbered in submission order.
struct Conflicts {
  // Those that share a byte with it, where at least one of the two writes, and those in its
  // `after`.
  std::vector<BitSet> direct;
  // The transitive closure of `direct`: all that must finish before it starts.
  std::vector<BitSet> closure;
};

// For a program that interpret accepts. It compares each pair of accesses to a tensor, and so suits
// up to a few thousand tasks. Any thread may call.
[[nodiscard]] Conflicts find_conflicts(const Program& program);

}  // namespace lockstep::props
