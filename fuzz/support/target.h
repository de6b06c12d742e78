// A fuzz target is a function from bytes to a complaint. Its verdict depends on those bytes alone.
#pragma once

#include <cstdint>
#include <span>

#include "props/oracles/complaint.h"

namespace lockstep::fuzz {

using Input = std::span<const std::uint8_t>;
using props::Complaint;

// Prints the complaint and aborts, which makes libFuzzer save the input.
void abort_on(const Complaint& complaint);

}  // namespace lockstep::fuzz
