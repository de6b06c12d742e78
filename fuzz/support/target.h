// A fuzz target is a function from bytes to a complaint. Its verdict depends on those bytes alone.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "props/oracles/complaint.h"

namespace lockstep::fuzz {

using Input = std::span<const std::uint8_t>;
using props::Complaint;

// How often each operation had each outcome, as in "load: invalid-packet" or "execute: success".
using Tally = std::map<std::string, std::uint32_t>;

// Prints the complaint and aborts, which makes libFuzzer save the input.
void abort_on(const Complaint& complaint);

}  // namespace lockstep::fuzz
