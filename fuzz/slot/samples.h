#pragma once

#include <optional>
#include <vector>

#include "props/program/program.h"
#include "runtime/device/capacity.h"
#include "runtime/packet/validate.h"

namespace lockstep::fuzz {

// A small valid program whose run arguments are its first tensors. It computes in integers, so any
// bytes in its tensors give one exact result. Each use sets the contents of the program's
// arguments, or binds the packet, and leaves the rest as it is.
struct Sample {
  props::Program program;
  std::uint32_t arguments;
  Packet packet;
  // Of `packet`. Validating these few again at each load would teach the fuzzer nothing.
  std::optional<CheckedPacket> checked;
  // On each of architectures().
  std::vector<SlotCapacity> needs;
};

// They differ in each of a slot's needs, and in the sizes and alignment of their tensors.
// They borrow the built-in kernels of the table, and may be moved but not copied.
[[nodiscard]] std::vector<Sample> make_samples(const KernelTable& kernels);

}  // namespace lockstep::fuzz
