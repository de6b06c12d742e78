#include "runtime/ring/byte_ring.h"

#include <algorithm>

#include "runtime/base/sanitizers.h"

namespace lockstep {
namespace {

constexpr std::uint64_t kSmallestSegment = 2048;

// A block of b bytes always fits beside l live ones in 2 (l + b): less than l is lost at a wrap.
std::uint64_t always_enough_for(std::uint64_t most_bytes) { return 2 * most_bytes; }

}  // namespace

void ByteRing::begin(std::uint64_t most_bytes) {
  most_bytes_ = most_bytes;
  if (segments_.empty()) return;
  segments_.erase(segments_.begin(), segments_.end() - 1);
  Segment& kept = segments_.front();
  if (!kept.is_empty()) mark_dead(kept.memory.bytes());
  kept.size = std::min(kept.memory.size(), always_enough_for(most_bytes));
  kept.head = kept.tail = kept.wrap = 0;
}

Result<std::byte*> ByteRing::take_from_new_segment(std::uint64_t bytes) {
  const std::uint64_t last = segments_.empty() ? 0 : segments_.back().size;
  if (!segments_.empty() && segments_.back().is_empty()) segments_.pop_back();
  if (!segments_.empty()) run_.reach(Probe::kRingGrew);
  const std::uint64_t size =
      std::min(std::max({kSmallestSegment, 2 * last, bytes}), always_enough_for(most_bytes_));
  Result<Allocation> memory = memory_.allocate(size, MemoryUse::kSlot);
  LOCKSTEP_TRY(memory);
  mark_dead(memory->bytes());
  segments_.push_back({std::move(*memory), size});
  return take_from(segments_.back(), bytes);
}

void ByteRing::give_back(std::uint64_t bytes) {
  Segment& oldest = segments_.front();
  mark_dead(oldest.memory.bytes().subspan(oldest.tail, bytes));
  oldest.tail += bytes;
  if (oldest.tail == oldest.wrap) oldest.tail = oldest.wrap = 0;
  if (!oldest.is_empty()) return;
  oldest.head = oldest.tail = 0;
  if (segments_.size() > 1) segments_.erase(segments_.begin());
}

}  // namespace lockstep
