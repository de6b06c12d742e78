#pragma once

#include <cstdint>
#include <vector>

#include "runtime/kernel/context.h"

namespace lockstep {

// While a streamed run goes on, its graph nodes count from here, since the number of its own
// records is not yet known.
inline constexpr std::uint32_t kFirstStreamedNode = 1U << 31;

// BlockEvent::task, for a number that was given out during a run whose image has so many records.
constexpr std::uint32_t number_in_image(std::uint32_t task, std::uint32_t records) {
  return task < kFirstStreamedNode ? task : task - kFirstStreamedNode + records;
}

// One kernel execution, from ACK to FIN.
struct BlockEvent {
  // An index into the image's tasks. Graph nodes are numbered after those: an image's own records
  // come first, then all of its first call's expansion, then all of its second's, at every depth.
  std::uint32_t task;
  std::uint32_t block;
  Lane lane;
  CoreId core;
  // From the start of the execution. Simulated under the seeded executor.
  std::uint64_t start_ns;
  std::uint64_t end_ns;

  friend bool operator==(const BlockEvent&, const BlockEvent&) = default;
};

// By core, and on each core in order of time.
using Trace = std::vector<BlockEvent>;

}  // namespace lockstep
