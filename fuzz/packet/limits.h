// Packets at limits of the format that are too far for mutations of a small seed.
#pragma once

#include "runtime/packet/packet.h"

namespace lockstep::fuzz {

inline constexpr std::uint32_t kMostDoublings = 28;

// Each of `levels` Definitions calls the one before twice, and the packet calls the last. It is
// valid up to kMostDoublings.
[[nodiscard]] Packet doubling_calls(std::uint32_t levels);

// Valid, with as many kernels as a packet may name.
[[nodiscard]] Packet most_kernels();

}  // namespace lockstep::fuzz
