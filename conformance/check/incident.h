// What watching a task's kernels can show.
#pragma once

#include <optional>

#include "conformance/check/runs.h"
#include "runtime/base/memory.h"

namespace lockstep::conformance {

struct Incident {
  enum class Kind : std::uint8_t {
    kStrayWrite,
    kWrittenInput,
    kUnwrittenOutput,
    // The elements depend on undefined ones of `source`, or on what lies around `source`.
    kUndefinedRead,
    kStrayRead,
    // Two members write the elements; their values depend on the members' order; two members write
    // the lines that hold them.
    kBlockOverlap,
    kBlockOrder,
    kSharedLine,
    // They differ between two runs on the same contents.
    kUnrepeatable,
  };
  struct Member {
    std::uint32_t block;
    Lane lane;
  };

  Kind kind;
  // As the kernel wrapper was given it.
  std::uint32_t task;
  std::uint32_t arg;
  // Numbered from the start of that argument's buffer, as the task knows it. Empty only if what
  // depends on the source is whether the kernel throws.
  Runs elements;
  std::uint32_t source = kNoIndex;
  std::optional<std::pair<Member, Member>> members;
};

}  // namespace lockstep::conformance
