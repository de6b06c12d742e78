#include "runtime/infer/view_index.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace lockstep {

void ViewIndex::clear() {
  // The next build is likely to have as many views as the last.
  empty_buckets(buckets_.size() / 2 - buckets_left_);
  buffers_.clear();
  families_.clear();
  // What an empty bucket leads to.
  views_.assign(1, {.layout = kRemoved});
  forest_.clear();
}

void ViewIndex::empty_buckets(std::size_t views) {
  const std::size_t count = std::max(kFewestBuckets, std::bit_ceil(3 * views));
  buckets_.assign(count, ViewId::kNone);
  hash_shift_ = 64 - std::countr_zero(count);
  buckets_left_ = count / 2;
}

[[gnu::noinline]] void ViewIndex::rehash() {
  empty_buckets(buckets_.size() / 2);
  for (std::uint32_t id = 1; id < views_.size(); ++id) {
    const View& member = views_[id];
    if (member.family == kNoIndex || is_removed(ViewId{id})) continue;
    bucket_for(member.buffer, member.offset, member.layout) = ViewId{id};
    --buckets_left_;
  }
}

void ViewIndex::sort_members(Family& family, const Buffer& buffer) {
  if (family.tree.root == 0) {
    const auto run = static_cast<std::uint32_t>(layouts_[family.layout].footprint.run_length());
    family.key_shift = static_cast<std::uint32_t>(std::bit_width(run)) - 1;
    family.tree = forest_.add_tree((buffer.elements - 1) >> family.key_shift);
  }
  while (family.unsorted != ViewId::kNone) {
    View& member = view(family.unsorted);
    std::uint32_t& first = forest_.slot(family.tree, member.offset >> family.key_shift);
    const ViewId id = std::exchange(family.unsorted, member.next);
    member.next = ViewId{std::exchange(first, std::to_underlying(id))};
  }
}

[[gnu::noinline]] void ViewIndex::choose_family(Buffer& buffer, std::uint32_t layout) {
  const ViewGeometry& geometry = layouts_[layout];
  buffer.recent_layout = layout;
  for (std::uint32_t index = buffer.first_family; index != kNoIndex;) {
    Family& family = families_[index];
    if (family.layout == layout || layouts_[family.layout].envelope == geometry.envelope) {
      if (family.layout != layout) family.one_layout = family.on_grid = false;
      buffer.recent_family = index;
      return;
    }
    index = family.next;
  }
  buffer.recent_family = size32(families_);
  families_.push_back({.layout = layout, .next = buffer.first_family});
  buffer.first_family = buffer.recent_family;
  ++buffer.families;
}

void ViewIndex::find_overlapping(ViewId id, Among among, std::vector<ViewId>& found) {
  found.clear();
  const View& self = view(id);
  const Buffer& buffer = buffers_[self.buffer];
  if (buffer.whole != ViewId::kNone && buffer.whole != id) found.push_back(buffer.whole);
  for (std::uint32_t index = buffer.first_family; index != kNoIndex;
       index = families_[index].next) {
    Family& family = families_[index];
    if (family.members == 0 || (among == Among::kWritten && !family.written)) continue;
    if (index == self.family && family.on_grid) continue;
    sort_members(family, buffer);
    search_family(family, id, found);
  }
}

void ViewIndex::search_family(const Family& family, ViewId id, std::vector<ViewId>& found) {
  const View& self = view(id);
  const ViewGeometry& members = layouts_[family.layout];
  const Footprint& bound = family.one_layout ? members.footprint : members.envelope;
  // A member can meet the query only if its offset, less `origin`, is in this set.
  const Footprint meeting = Footprint::sums(footprint_of(self), bound);
  const std::int64_t origin = std::int64_t{self.offset} - bound.last();
  const std::int64_t highest =
      std::min<std::int64_t>(origin + meeting.last(), buffers_[self.buffer].elements - 1);
  for (std::int64_t floor = 0; floor <= highest;) {
    const std::int64_t offset = origin + meeting.next_member(floor - origin);
    if (offset > highest) return;
    const auto [key, first] =
        forest_.lower_bound(family.tree, static_cast<std::uint32_t>(offset >> family.key_shift));
    if (first == nullptr || std::int64_t{key} << family.key_shift > highest) return;
    search_chain(*first, id, found);
    floor = (std::int64_t{key} + 1) << family.key_shift;
  }
}

void ViewIndex::search_chain(std::uint32_t& first, ViewId id, std::vector<ViewId>& found) {
  const View& self = view(id);
  View* previous = nullptr;
  for (ViewId other_id{first}; other_id != ViewId::kNone; other_id = view(other_id).next) {
    View& other = view(other_id);
    if (is_removed(other_id)) {
      if (previous != nullptr)
        previous->next = other.next;
      else
        first = static_cast<std::uint32_t>(other.next);
      continue;
    }
    previous = &other;
    const std::int64_t distance = std::int64_t{other.offset} - self.offset;
    if (other_id != id && footprint_of(self).overlaps(footprint_of(other), distance)) {
      found.push_back(other_id);
    }
  }
}

bool ViewIndex::remove_if_covered(ViewId inner, ViewId outer) {
  View& covered = view(inner);
  const View& cover = view(outer);
  const std::int64_t distance = std::int64_t{covered.offset} - cover.offset;
  if (covered.family == kNoIndex ||
      !footprint_of(cover).surely_covers(footprint_of(covered), distance)) {
    return false;
  }
  --families_[covered.family].members;
  covered.layout |= kRemoved;
  return true;
}

}  // namespace lockstep
