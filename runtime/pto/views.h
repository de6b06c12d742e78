// From descriptors, which an orchestration may have edited by hand, to the runtime's views. Errors
// continue "argument 2 ".
#pragma once

#include "runtime/pto/address_space.h"

namespace lockstep::pto {

struct View {
  std::uint32_t slot;
  // In the buffer's dtype and elements.
  Layout layout;
  std::uint32_t offset;
  // From the first byte of that to the descriptor's first.
  std::uint8_t skew;
  // Whether the layout and offset are the descriptor's own. Otherwise they cover its bytes, and may
  // cover the gaps between them too.
  bool is_literal;
};

[[nodiscard]] Result<View> view_of(const abi::Descriptor& tensor, const AddressSpace& space);

// The buffer's elements that hold one element of a descriptor. Only the buffer bounds the index.
[[nodiscard]] Result<View> element_of(const abi::Descriptor& tensor, std::uint32_t rank,
                                      const std::uint32_t* index, const AddressSpace& space);

// Touches nothing, and stands at the buffer's start.
[[nodiscard]] View empty_view(std::uint32_t slot, const AddressSpace& space);

}  // namespace lockstep::pto
