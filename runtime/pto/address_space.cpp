#include "runtime/pto/address_space.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "runtime/base/memory.h"
#include "runtime/packet/image.h"

namespace lockstep::pto {
namespace {

// No process has memory here, and no likely scalar has these bits.
constexpr std::uint64_t kFirstVirtualAddress = 0x7E57'0000'0000'0000;
constexpr std::uint64_t kVirtualAlignment = 1024;
constexpr std::size_t kEndedBuffersKept = 16384;

}  // namespace

Buffer& AddressSpace::add(std::string name, Direction direction, const Layout& layout,
                          std::uint64_t address) {
  Buffer* buffer = nullptr;
  if (ended_.size() > kEndedBuffersKept) {
    buffer = ended_.front();
    ended_.pop_front();
  } else {
    buffer = &storage_.emplace_back();
  }
  *buffer = {{.buffer = {address, std::uint64_t{layout.elements()} * element_bytes(layout.dtype)},
              .owner_task_id = PTO2TaskId::invalid(),
              .ndims = layout.rank,
              .dtype = to_abi(layout.dtype),
              .is_contiguous = true},
             std::move(name),
             direction,
             numbered_++,
             direction == Direction::kOut};
  std::ranges::copy(layout.sizes, buffer->descriptor.shapes);
  std::ranges::copy(layout.strides, buffer->descriptor.strides);
  live_.push_back(buffer);
  return *buffer;
}

Buffer& AddressSpace::add_argument(std::string name, Direction direction, const Layout& layout,
                                   const std::byte* memory) {
  Buffer& buffer = add(std::move(name), direction, layout, std::bit_cast<std::uintptr_t>(memory));
  const auto place = [this](std::uint32_t slot) { return at(slot).address(); };
  arguments_by_address_.insert(
      std::ranges::upper_bound(arguments_by_address_, place(size() - 1), {}, place), size() - 1);
  return buffer;
}

Buffer& AddressSpace::add_temporary(std::string name, const Layout& layout) {
  Buffer& buffer =
      add(std::move(name), Direction::kTemp, layout, kFirstVirtualAddress + virtual_bytes_);
  virtual_bytes_ += align_up(buffer.bytes() + 1, kVirtualAlignment);
  return buffer;
}

void AddressSpace::pop_to(std::uint32_t slot) {
  ended_.insert(ended_.end(), live_.begin() + slot, live_.end());
  live_.resize(slot);
}

std::optional<std::uint32_t> AddressSpace::find(std::uint64_t address) const {
  std::uint32_t slot = 0;
  if (address >= kFirstVirtualAddress) {
    const auto first = live_.begin() + std::ssize(arguments_by_address_);
    const auto after = std::ranges::upper_bound(first, live_.end(), address, {}, &Buffer::address);
    if (after == first) return std::nullopt;
    slot = static_cast<std::uint32_t>(after - live_.begin() - 1);
  } else {
    const auto after =
        std::ranges::upper_bound(arguments_by_address_, address, {},
                                 [this](std::uint32_t one) { return at(one).address(); });
    if (after == arguments_by_address_.begin()) return std::nullopt;
    slot = *std::prev(after);
  }
  return address - at(slot).address() <= at(slot).bytes() ? std::optional(slot) : std::nullopt;
}

Error AddressSpace::why_unknown(std::uint64_t address) const {
  if (address - kFirstVirtualAddress >= virtual_bytes_) {
    return {ErrorCode::kInvalidProgram,
            address == 0 ? "is a ChipTensor that was never given a value"
                         : "lies in none of the run's tensors and temporaries; pass that memory to "
                           "the run, or take it from alloc_tensors"};
  }
  const auto ended = std::ranges::find_if(ended_, [address](const Buffer* buffer) {
    return address - buffer->address() <= buffer->bytes();
  });
  return {ErrorCode::kInvalidProgram,
          fmt::format("uses {}, after its scope closed; allocate it in an enclosing scope",
                      ended != ended_.end() ? in_quotes((*ended)->name) : "a temporary")};
}

}  // namespace lockstep::pto
