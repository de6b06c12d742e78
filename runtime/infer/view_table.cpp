#include "runtime/infer/view_table.h"

#include "runtime/base/checksum.h"

namespace lockstep {

void ViewTable::clear() {
  constexpr std::size_t kFirstBuckets = 32;
  geometry_.clear();
  latest_ = kNoIndex;
  buckets_.assign(kFirstBuckets, kNoIndex);
}

std::uint32_t& ViewTable::bucket_for(const Layout& layout) {
  for (std::uint64_t probe = checksum(bytes_of(layout));; ++probe) {
    std::uint32_t& bucket = buckets_[probe & (buckets_.size() - 1)];
    if (bucket == kNoIndex || records_[bucket].layout == layout) return bucket;
  }
}

std::uint32_t ViewTable::find_or_add(const Layout& layout) {
  std::uint32_t& bucket = bucket_for(layout);
  if (bucket != kNoIndex) return bucket;
  const std::uint32_t index = size32(records_);
  bucket = index;
  const std::uint32_t elements = records_.emplace_back(LayoutRecord::of(layout)).elements;
  const Footprint footprint = elements == 0 ? Footprint() : Footprint(layout);
  geometry_.push_back({footprint, footprint.envelope(), elements});
  if (2 * records_.size() > buckets_.size()) {
    buckets_.assign(2 * buckets_.size(), kNoIndex);
    for (std::uint32_t old = 0; old <= index; ++old) bucket_for(records_[old].layout) = old;
  }
  return index;
}

}  // namespace lockstep
