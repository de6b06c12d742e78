// The memory that an orchestration's descriptors point into.
#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "runtime/base/error.h"
#include "runtime/pto/abi.h"
#include "runtime/tensor/direction.h"
#include "runtime/tensor/layout.h"

namespace lockstep::pto {

struct Buffer {
  // Of the whole buffer, as the orchestration is given it.
  abi::Descriptor descriptor;
  std::string name;
  Direction direction;
  // As Poisoning counts.
  std::uint64_t number;
  // An OUT tensor, or a temporary with no initial value.
  bool starts_undefined = false;
  // Whether a host-built orchestration has set an element, which tasks then see only on the device.
  bool is_set_on_host = false;

  [[nodiscard]] std::uint64_t address() const { return descriptor.buffer.addr; }
  [[nodiscard]] std::uint64_t bytes() const { return descriptor.buffer.size; }
  [[nodiscard]] DType dtype() const { return to_native(descriptor.dtype); }
};

// The live buffers of one run, as a stack of slots: the arguments, then the temporaries of each
// open scope. An argument has its real address. A temporary has no memory yet, and gets an address
// that is never used again and faults if it is followed.
class AddressSpace {
 public:
  // All arguments come first, each with an address of its own.
  Buffer& add_argument(std::string name, Direction direction, const Layout& layout,
                       const std::byte* memory);
  Buffer& add_temporary(std::string name, const Layout& layout);
  // Ends the buffers from this slot on. Their descriptors stay readable for a good while, so that a
  // late use is found out.
  void pop_to(std::uint32_t slot);

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(live_.size()); }
  [[nodiscard]] std::uint64_t numbered() const { return numbered_; }
  [[nodiscard]] Buffer& at(std::uint32_t slot) const { return *live_[slot]; }

  // The slot of the buffer that holds this address, or else ends at it.
  [[nodiscard]] std::optional<std::uint32_t> find(std::uint64_t address) const;
  // Continues "argument 2 ".
  [[nodiscard]] Error why_unknown(std::uint64_t address) const;

 private:
  Buffer& add(std::string name, Direction direction, const Layout& layout, std::uint64_t address);

  std::deque<Buffer> storage_;
  std::vector<Buffer*> live_;
  // The oldest is the first to be used again.
  std::deque<Buffer*> ended_;
  std::vector<std::uint32_t> arguments_by_address_;
  std::uint64_t numbered_ = 0;
  std::uint64_t virtual_bytes_ = 0;
};

}  // namespace lockstep::pto
