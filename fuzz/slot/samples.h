#pragma once

#include <vector>

#include "props/program/program.h"
#include "runtime/packet/packet.h"

namespace lockstep::fuzz {

// A small valid program whose run arguments are its first tensors. It computes in integers, so any
// bytes in its tensors give one exact result.
struct Sample {
  props::Program program;
  std::uint32_t arguments;
  Packet packet;
};

// They differ in each of a slot's needs, and in the sizes and alignment of their tensors.
[[nodiscard]] std::vector<Sample> make_samples();

}  // namespace lockstep::fuzz
