#pragma once

#include <vector>

#include "props/oracles/complaint.h"
#include "runtime/execute/options.h"
#include "runtime/packet/image.h"

namespace lockstep::props {

// Where a kernel really found one of its arguments: the bytes from its first element to its last.
struct ArgumentAddress {
  std::uint32_t task;
  std::uint32_t arg;
  std::uintptr_t begin;
  std::uintptr_t end;
};

// Appends to `addresses`, which it borrows. For the seeded executor only.
[[nodiscard]] KernelWrapper address_recorder(std::vector<ArgumentAddress>& addresses);

// In a successful run, no two buffers lie in the same bytes at any time between the start of the
// first kernel and the end of the last that uses each. Each call has temporaries of its own.
[[nodiscard]] Complaint check_buffer_lives(const Image& image, const Trace& trace,
                                           std::span<const ArgumentAddress> addresses);

}  // namespace lockstep::props
