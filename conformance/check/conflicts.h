#pragma once

#include <vector>

#include "conformance/check/order.h"
#include "conformance/check/touches.h"

namespace lockstep::conformance {

// Two touches of different tasks share an element, and do not both read it or both reduce into it.
struct Conflict {
  const Touch* earlier;
  const Touch* later;
};

// The conflicts that no path orders, by the later touch's position. It is empty exactly when every
// conflict is ordered. It leaves out those that ordering the others would order too, and gives at
// most `most_each` for one touch.
//
// It shares nothing with dependency inference and keeps no closure: it follows 256 tasks at a time
// through the stretch of the graph that asks about them.
[[nodiscard]] std::vector<Conflict> unordered_conflicts(const Touches& touches, const Order& order,
                                                        std::uint32_t most_each = 4);

}  // namespace lockstep::conformance
