// The limits of the reference runtime that more than one file needs.
#pragma once

#include <cstdint>

namespace lockstep::conformance {

// It refuses a host-built task with more producers.
inline constexpr std::uint32_t kReferenceFanIn = 128;
inline constexpr std::uint32_t kReferenceDefinitions = 16;
// Of one task.
inline constexpr std::uint32_t kReferenceBlocksTimesLanes = 32767;

}  // namespace lockstep::conformance
