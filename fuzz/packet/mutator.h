#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace lockstep::fuzz {

// Changes the first `size` bytes of a buffer of `most`, and returns the new size. LLVMFuzzerMutate
// is one.
using ByteMutator = std::size_t (*)(std::uint8_t* data, std::size_t size, std::size_t most);

// Changes the packet in the first `size` bytes of `buffer`, which may be any bytes, and returns the
// new size. Most results have the right framing and checksums, and so reach the record checks.
// Records are changed as plain words, so a new section or field needs nothing here.
[[nodiscard]] std::size_t mutate_packet(std::span<std::uint8_t> buffer, std::size_t size,
                                        std::uint64_t seed, ByteMutator mutate_bytes);

}  // namespace lockstep::fuzz
