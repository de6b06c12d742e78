#pragma once

#include <cstdint>
#include <vector>

#include "runtime/base/memory.h"
#include "runtime/packet/format.h"
#include "runtime/tensor/footprint.h"

namespace lockstep {

// What inference needs to know about a layout.
struct ViewGeometry {
  // Neither means anything for an empty layout.
  Footprint footprint;
  Footprint envelope;
  std::uint32_t elements;
};

// Gives each distinct layout of a build one index, in order of first use, and works out its
// geometry once.
class ViewTable {
 public:
  // Appends to `records`, which must outlive the table and be cleared together with it.
  explicit ViewTable(std::vector<LayoutRecord>& records) : records_(records) {}

  void clear();

  std::uint32_t intern(const Layout& layout) {
    // Many buffers in a row are often used in one way.
    if (latest_ == kNoIndex || records_[latest_].layout != layout) latest_ = find_or_add(layout);
    return latest_;
  }

  [[nodiscard]] const ViewGeometry& operator[](std::uint32_t index) const {
    return geometry_[index];
  }

 private:
  std::uint32_t find_or_add(const Layout& layout);
  std::uint32_t& bucket_for(const Layout& layout);

  std::vector<LayoutRecord>& records_;
  std::vector<ViewGeometry> geometry_;
  std::uint32_t latest_ = kNoIndex;
  // Open addressing, at most half full.
  std::vector<std::uint32_t> buckets_;
};

}  // namespace lockstep
