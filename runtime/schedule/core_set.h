#pragma once

#include <bit>
#include <cstdint>

#include "arch/arch.h"
#include "runtime/packet/format.h"
#include "runtime/packet/task_shape.h"

namespace lockstep {

inline constexpr std::uint32_t kMaxCores = kMaxClusters * kLanes;

// Some of one scheduler's cores: lane n of its k-th cluster is bit 3k + n. A lone scheduler owns
// more than 64 cores on every chip.
class CoreSet {
 public:
  constexpr CoreSet() = default;

  [[nodiscard]] static constexpr CoreSet of(std::uint32_t bit) { return CoreSet(Bits{1} << bit); }
  [[nodiscard]] static constexpr CoreSet first(std::uint32_t count) {
    return CoreSet((Bits{1} << count) - 1);
  }

  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }
  [[nodiscard]] constexpr bool intersects(CoreSet other) const {
    return (bits_ & other.bits_) != 0;
  }
  // Removes and returns the lowest bit of a set that is not empty.
  constexpr std::uint32_t take_lowest() {
    const auto low = static_cast<std::uint64_t>(bits_);
    const auto high = static_cast<std::uint64_t>(bits_ >> 64);
    bits_ &= bits_ - 1;
    return low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high);
  }

  // Where one block of this shape fits: each core for a single-core shape, and the first bit of
  // each cluster for a MIX shape. Only the lanes that the shape uses count.
  [[nodiscard]] constexpr CoreSet places_for(TaskShape shape) const {
    if (!is_mix(shape)) return CoreSet(bits_ & (shape == TaskShape::kAic ? kAicBits : ~kAicBits));
    Bits places = kAicBits;
    for (std::uint32_t lane = 0; lane < kLanes; ++lane) {
      if ((lanes_of(shape) >> lane & 1) != 0) places &= bits_ >> lane;
    }
    return CoreSet(places);
  }

  // These lanes of every cluster.
  [[nodiscard]] static constexpr CoreSet all_lanes(std::uint32_t lane_mask) {
    return CoreSet(kAicBits * lane_mask);
  }

  constexpr CoreSet& operator|=(CoreSet other) { return *this = *this | other; }
  constexpr CoreSet& operator-=(CoreSet other) { return *this = *this - other; }
  friend constexpr bool operator==(CoreSet, CoreSet) = default;
  friend constexpr CoreSet operator|(CoreSet a, CoreSet b) { return CoreSet(a.bits_ | b.bits_); }
  friend constexpr CoreSet operator-(CoreSet a, CoreSet b) { return CoreSet(a.bits_ & ~b.bits_); }

 private:
  __extension__ using Bits = unsigned __int128;
  static_assert(kMaxCores < 128);
  // 0b...001001001.
  static constexpr Bits kAicBits = ((Bits{1} << kMaxCores) - 1) / 0b111;

  constexpr explicit CoreSet(Bits bits) : bits_(bits) {}

  Bits bits_ = 0;
};

}  // namespace lockstep
