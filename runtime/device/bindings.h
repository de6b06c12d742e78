#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/device/memory.h"
#include "runtime/packet/packet.h"

namespace lockstep {

// Finds two byte ranges that overlap where at least one is written. Keeps its storage.
class AliasFinder {
 public:
  struct Pair {
    std::uint32_t first;
    std::uint32_t second;
  };

  void clear() { ranges_.clear(); }
  void add(std::uint32_t index, std::uint64_t start, std::uint64_t bytes, bool written) {
    if (bytes != 0) ranges_.push_back({start, start + bytes, index, written});
  }
  [[nodiscard]] std::optional<Pair> find();

 private:
  struct Range {
    std::uint64_t start;
    std::uint64_t end;
    std::uint32_t index;
    bool written;
  };
  std::vector<Range> ranges_;
};

// Checks a sound image's argument regions against live memory: each has its tensor's size and
// alignment, lies in tensor memory, and shares no byte with another if either is written, since
// inference took them for separate buffers. The error is kInvalidArgument.
[[nodiscard]] Status check_bindings(const Image& image, std::span<const Region> bindings,
                                    DeviceMemory& memory, AliasFinder& aliases);

}  // namespace lockstep
