// Why a streamed run could not go on, and the words for it.
#pragma once

#include <optional>
#include <source_location>
#include <string>

#include "runtime/ring/ring_set.h"

namespace lockstep {

// A request that a ring could not meet.
struct Shortage {
  struct Holder {
    std::uint32_t depth;
    std::source_location site;
    // The number of the first task submitted after it opened.
    std::uint32_t first_task;
  };

  std::uint32_t ring;
  Resource resource;
  std::uint64_t amount;
  // As in `task 4 (kernel "add")`.
  std::string requester;
  std::uint64_t in_use;
  // Of that, what an open scope holds, and the scope.
  std::uint64_t pinned;
  std::optional<Holder> holder;
};

// For a request that is larger than what the open scopes leave. `is_complete` says that the meters
// have counted the whole program.
[[nodiscard]] std::string describe_exhaustion(const Shortage& shortage, const RingSet& rings,
                                              bool is_complete);

// For a request that waited in vain; `stall` says for whom.
[[nodiscard]] std::string describe_vain_wait(const Shortage& shortage, const RingSet& rings,
                                             bool is_complete, std::string_view stall);

}  // namespace lockstep
