#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "runtime/base/memory.h"

namespace lockstep {

// An orchestration knows buffers and tasks by serial numbers, which never change. This finds them
// in an array from which some have been dropped. Until then a serial is its own index.
class Serials {
 public:
  void clear() { restart({}, 0); }

  // kNoIndex for one that was dropped. One that is yet to come gives an index past the array.
  [[nodiscard]] std::uint32_t index_of(std::uint32_t serial) const {
    if (serial >= first_recent_) [[likely]]
      return serial - shift_;
    return serial < unmoved_ ? serial : search(serial);
  }
  [[nodiscard]] std::uint32_t serial_of(std::uint32_t index) const {
    return index < kept_.size() ? kept_[index] : serial_of_recent(index);
  }

  // For one that was added since the last restart.
  [[nodiscard]] std::uint32_t serial_of_recent(std::uint32_t index) const { return index + shift_; }

  // The array now holds just these, in rising order, and the next to be added is `next`. A repeated
  // serial means the first of its places.
  void restart(std::span<const std::uint32_t> kept, std::uint32_t next) {
    kept_.assign(kept.begin(), kept.end());
    first_recent_ = next;
    shift_ = next - size32(kept_);
    for (unmoved_ = 0; unmoved_ < kept_.size() && kept_[unmoved_] == unmoved_;) ++unmoved_;
  }

 private:
  [[nodiscard, gnu::noinline, gnu::pure]] std::uint32_t search(std::uint32_t serial) const {
    const auto found = std::ranges::lower_bound(kept_, serial);
    if (found == kept_.end() || *found != serial) return kNoIndex;
    return static_cast<std::uint32_t>(found - kept_.begin());
  }

  std::vector<std::uint32_t> kept_;
  // So many of the first, such as a run's arguments, are still their own index.
  std::uint32_t unmoved_ = 0;
  std::uint32_t first_recent_ = 0;
  std::uint32_t shift_ = 0;
};

}  // namespace lockstep
