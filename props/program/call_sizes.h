#pragma once

#include <cstdint>
#include <unordered_map>

#include "props/program/program.h"

namespace lockstep::props {

struct CallSize {
  // Tasks of every kind, nested calls and their nodes included. It stops just past
  // kMaxExpandedTasks.
  std::uint64_t tasks = 0;
  // Levels of calls below the body.
  std::size_t depth = 0;
  // The first call that recurses or lies deeper than kMaxCallDepth ends the measuring.
  enum class End : std::uint8_t { kReached, kRecursion, kTooDeep } end = End::kReached;
};

// Measures bodies without expanding them, in time linear in the file. `graphs` must outlive it.
class CallSizes {
 public:
  explicit CallSizes(const Graphs& graphs) : graphs_(graphs) {}

  // For a body that runs `depth` calls below the top level.
  CallSize of(const Body& body, std::size_t depth = 0);

 private:
  const Graphs& graphs_;
  // A body that is being measured has an entry that says it recurses.
  std::unordered_map<const Body*, CallSize> known_;
};

}  // namespace lockstep::props
