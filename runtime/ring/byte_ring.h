#pragma once

#include <vector>

#include "runtime/device/memory.h"
#include "runtime/schedule/run_state.h"

namespace lockstep {

// Device memory for blocks that are given back in the order taken. A block is contiguous.
//
// It has no limit of its own. When a block does not fit between the cursors, later ones go to a
// larger segment, so where the cursors stand never decides whether a program runs. Its segments
// stay within a small multiple of the most that was ever in use, and the largest is kept between
// runs.
class ByteRing {
 public:
  // Both must outlive it.
  ByteRing(DeviceMemory& memory, RunState& run) : memory_(memory), run_(run) {}

  // Forgets all blocks. The caller will never hold more than `most_bytes` at once.
  void begin(std::uint64_t most_bytes);
  void release_memory() { segments_.clear(); }

  // For a positive multiple of 8 bytes. If all are multiples of 64, so are the addresses. The bytes
  // are dead to ASan until the caller says otherwise.
  [[nodiscard]] Result<std::byte*> take(std::uint64_t bytes) {
    std::byte* block = segments_.empty() ? nullptr : take_from(segments_.back(), bytes);
    return block != nullptr ? block : take_from_new_segment(bytes);
  }
  // The oldest block, which has this size.
  void give_back(std::uint64_t bytes);

 private:
  struct Segment {
    Allocation memory;
    // How much of it this run uses.
    std::uint64_t size = 0;
    std::uint64_t head = 0;
    std::uint64_t tail = 0;
    // Where the older blocks end, if newer ones have started again from 0; otherwise 0. This is
    // what tells full from empty.
    std::uint64_t wrap = 0;

    [[nodiscard]] bool is_empty() const { return wrap == 0 && head == tail; }
  };

  std::byte* take_from(Segment& segment, std::uint64_t bytes) {
    if (segment.wrap == 0 && bytes > segment.size - segment.head) {
      if (bytes > segment.tail) return nullptr;
      segment.wrap = std::exchange(segment.head, 0);
      run_.reach(Probe::kRingWrapped);
    }
    if (segment.wrap != 0 && bytes > segment.tail - segment.head) return nullptr;
    return segment.memory.bytes().data() + std::exchange(segment.head, segment.head + bytes);
  }
  [[nodiscard]] Result<std::byte*> take_from_new_segment(std::uint64_t bytes);

  DeviceMemory& memory_;
  RunState& run_;
  std::uint64_t most_bytes_ = 0;
  // Oldest first. Only the last may be empty.
  std::vector<Segment> segments_;
};

}  // namespace lockstep
