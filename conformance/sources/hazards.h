// The edges that an exported orchestration must name, because the reference would not infer them.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "props/reference/selection.h"
#include "runtime/tensor/direction.h"

namespace lockstep::conformance {

// Of one body. Tasks are numbered by the caller, in rising order.
class Hazards {
 public:
  struct Touch {
    std::uint32_t buffer;
    std::span<const props::Element> elements;
    Access access;
    // Whether the reference looks at it: not in a manual scope, `manual_dep` or a predicate's.
    bool is_tracked;
  };

  // The earlier tasks that this one conflicts with, without those that the reference finds: the
  // tracked writer of what a tracked tensor reads. Reductions count as writes, and are ordered.
  [[nodiscard]] std::set<std::uint32_t> add(std::uint32_t task, std::span<const Touch> touches);

 private:
  struct History {
    std::optional<std::uint32_t> writer;
    bool writer_is_tracked = false;
    std::vector<std::uint32_t> readers;
  };

  std::map<std::uint32_t, std::vector<History>> buffers_;
};

}  // namespace lockstep::conformance
