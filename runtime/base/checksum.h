#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace lockstep {

// XXH3. It catches accidents; it authenticates nothing.
[[nodiscard]] std::uint64_t checksum(std::span<const std::byte> bytes);

template <class T>
[[nodiscard]] std::span<const std::byte> bytes_of(const T& object) {
  return std::as_bytes(std::span(&object, 1));
}

}  // namespace lockstep
