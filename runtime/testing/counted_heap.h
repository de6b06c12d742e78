// Replaces operator new in the test program that links counted_heap.cpp.
#pragma once

#include <atomic>
#include <cstddef>

namespace lockstep {

struct HeapCounts {
  std::atomic<std::size_t> allocations;
  std::atomic<std::size_t> live_bytes;
  // While positive, counts down with each allocation, and fails the one that takes it to zero.
  std::atomic<std::ptrdiff_t> fail_in;
};

HeapCounts& heap();

// False under TSan, whose allocator can only be watched.
bool heap_can_fail();

}  // namespace lockstep
