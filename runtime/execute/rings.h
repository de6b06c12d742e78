// The sizes of the streaming runtime's rings, and how much of them a run used.
#pragma once

#include <array>
#include <cstdint>
#include <source_location>

namespace lockstep {

// A scope at depth d uses ring min(d, 3); the orchestration itself is at depth 0.
inline constexpr std::uint32_t kRings = 4;

inline constexpr std::uint64_t kMaxRingSlots = std::uint64_t{1} << 24;
inline constexpr std::uint64_t kMaxRingHeapBytes = std::uint64_t{1} << 40;
inline constexpr std::uint64_t kMaxRingDependencies = std::uint64_t{1} << 30;

// An amount of each of one ring's resources.
struct RingSize {
  // One per task or graph call. Their number is the ring's window.
  std::uint64_t slots = 0;
  // Each temporary takes its size, rounded up to a positive multiple of 64.
  std::uint64_t heap_bytes = 0;
  // One per producer that had not completed when its consumer was submitted.
  std::uint64_t dependencies = 0;

  friend bool operator==(const RingSize&, const RingSize&) = default;
};

using RingSizes = std::array<RingSize, kRings>;

inline constexpr RingSize kDefaultRing{16384, std::uint64_t{256} << 20, 16384};

constexpr RingSizes each_ring(const RingSize& size) { return {size, size, size, size}; }

struct RingUse {
  // The most that was in use at once, which depends on the schedule.
  RingSizes peak;
  // The least slots and heap with which the program runs, under any schedule. It needs no
  // particular number of dependency records, since a task can wait for its producers instead.
  RingSizes needed;

  friend bool operator==(const RingUse&, const RingUse&) = default;
};

// The opening or closing of a scope in a streamed run.
struct ScopeEvent {
  bool opens;
  std::uint32_t depth;
  // Where the scope was opened.
  std::source_location site;
  // How many tasks had been submitted.
  std::uint32_t tasks;
  std::uint64_t time_ns;
  // Of the scope's ring.
  RingSize in_use;
};

}  // namespace lockstep
