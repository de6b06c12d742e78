#pragma once

#include <bit>
#include <cstdint>
#include <utility>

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
  [[nodiscard]] constexpr std::uint32_t size() const {
    return std::popcount(low()) + std::popcount(high());
  }
  // Calls visit(bit) for each, lowest first.
  template <class Visit>
  constexpr void for_each(const Visit& visit) const {
    std::uint32_t base = 0;
    for (std::uint64_t word = low(), next = high(); (word | next) != 0;
         word = std::exchange(next, 0), base = 64) {
      for (; word != 0; word &= word - 1) visit(base + std::countr_zero(word));
    }
  }
  // Removes and returns the lowest bit of a set that is not empty.
  constexpr std::uint32_t take_lowest() {
    const std::uint32_t bit = low() != 0 ? std::countr_zero(low()) : 64 + std::countr_zero(high());
    bits_ &= bits_ - 1;
    return bit;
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

  // For a set of clusters' first bits: these lanes of those clusters.
  [[nodiscard]] constexpr CoreSet with_lanes(std::uint32_t lane_mask) const {
    return CoreSet(bits_ * lane_mask);
  }
  [[nodiscard]] static constexpr CoreSet all_lanes(std::uint32_t lane_mask) {
    return CoreSet(kAicBits).with_lanes(lane_mask);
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

  [[nodiscard]] constexpr std::uint64_t low() const { return static_cast<std::uint64_t>(bits_); }
  [[nodiscard]] constexpr std::uint64_t high() const {
    return static_cast<std::uint64_t>(bits_ >> 64);
  }

  Bits bits_ = 0;
};

}  // namespace lockstep
