// Sizes, alignment and raw storage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

namespace lockstep {

inline constexpr std::size_t kCacheLine = 64;

// For a power-of-two alignment and a value far from overflow.
constexpr std::uint64_t align_up(std::uint64_t value, std::uint64_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

// Whether [offset, offset + length) lies in [0, size), for any three values.
constexpr bool fits_within(std::uint64_t offset, std::uint64_t length, std::uint64_t size) {
  return length <= size && offset <= size - length;
}

// memcpy that also takes an empty source with null pointers.
inline void copy_bytes(std::byte* destination, std::span<const std::byte> source) {
  if (!source.empty()) std::memcpy(destination, source.data(), source.size());
}

// Views suitably aligned raw storage as records.
template <class T, class Byte>
T* records_at(Byte* storage) {
  return reinterpret_cast<T*>(storage);
}

// The next `count` records of such storage.
template <class T>
T* take_records(std::byte*& cursor, std::size_t count) {
  return records_at<T>(std::exchange(cursor, cursor + count * sizeof(T)));
}

// Containers here are indexed by 32-bit values, and their growth is checked against limits.
template <class Container>
constexpr std::uint32_t size32(const Container& container) {
  return static_cast<std::uint32_t>(container.size());
}

// Out of line, so that it costs its callers no registers.
template <class T>
[[gnu::noinline, gnu::cold]] void make_room_in(std::vector<T>& records) {
  records.reserve(2 * records.size() + 16);
}

// push_back for hot loops, which returns the new index. The record never has to be in memory first.
template <class T>
[[gnu::always_inline]] inline std::uint32_t append_record(std::vector<T>& records,
                                                          std::type_identity_t<T> record) {
  if (records.size() == records.capacity()) [[unlikely]]
    make_room_in(records);
  if (records.size() == records.capacity()) std::unreachable();
  const std::uint32_t index = size32(records);
  records.push_back(record);
  return index;
}

// The 32-bit index of nothing.
inline constexpr std::uint32_t kNoIndex = ~std::uint32_t{0};

}  // namespace lockstep
