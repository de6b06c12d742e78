#pragma once

#include <vector>

#include "conformance/check/crew.h"
#include "conformance/check/incident.h"
#include "conformance/check/shadow.h"

namespace lockstep::conformance {

struct Overlap {
  // kBlockOverlap or kSharedLine.
  Incident::Kind kind;
  std::uint32_t window;
  Runs elements;
  // Two of the groups that meet there.
  std::uint32_t first_group;
  std::uint32_t second_group;
};

// Deals the members of a launch that waits for no peers into groups, by their numbers' remainders,
// and runs each group on the contents that the task started with. Both shadows hold those at first,
// and `work` ends with all that the groups wrote. Empty if a kernel threw.
[[nodiscard]] std::optional<std::vector<Overlap>> run_apart(Crew& crew, const Launch& launch,
                                                            std::uint32_t groups, Shadow& work,
                                                            const Shadow& start, bool by_lines,
                                                            std::vector<std::byte>& scratch);

}  // namespace lockstep::conformance
