// Which tasks must wait for which, found by comparing sets. Tensors never alias and each has one
// dtype, so two views share a byte exactly when they share an element.
//
// Everything here compares each pair of accesses to a tensor within a body, and so suits up to a
// few thousand tasks. Any thread may call.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "props/reference/bit_set.h"
#include "props/reference/expansion.h"

namespace lockstep::props {

inline constexpr std::size_t kMostTasksForOrder = 5000;

// Of the top level or of one call. Each list has an entry for each task, in submission order.
struct Conflicts {
  // The earlier tasks that the ordering rule makes it wait for.
  std::vector<BitSet> direct;
  // The transitive closure of `direct`: all that must finish before it starts.
  std::vector<BitSet> closure;
  // Those among its nodes, if it is a call.
  std::vector<Conflicts> inner;

  // Whether one task or node must finish before a later one starts. Neither is a call.
  [[nodiscard]] bool orders(const TaskPath& earlier, const TaskPath& later) const;
};

// For a program that expand() takes.
[[nodiscard]] Conflicts find_conflicts(const Program& program);

// The part of Conflicts::direct for one frame that comes from shared elements.
[[nodiscard]] std::vector<BitSet> declared_conflicts(const Node& frame);

// For each task of the frame, the earlier ones whose order with it could change the result. This
// goes by what is really touched: a dummy touches nothing, a stamp only its stores, a call what its
// nodes do, and an await need not follow the reductions that it waits for.
[[nodiscard]] std::vector<BitSet> real_conflicts(const Node& frame);

// Describes a real conflict that nothing orders, if there is one. For a program that expand()
// takes.
[[nodiscard]] std::optional<std::string> find_race(const Program& program);

}  // namespace lockstep::props
