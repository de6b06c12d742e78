#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "runtime/infer/radix_forest.h"
#include "runtime/infer/view_table.h"

namespace lockstep {

// One distinct view of one buffer. Zero is none.
enum class ViewId : std::uint32_t { kNone };

// Finds the views of a buffer that share an element with a given one, at a cost that follows the
// number of matches, not the number of views or of elements.
//
// Views with similar layouts form a family. Members that all lie on one grid, as tiles and columns
// do, need no search among themselves. For a search, a family is put in order of offset. The
// offsets at which a member could meet the query are themselves a strided set, and the search leaps
// between that set and the offsets that exist.
class ViewIndex {
 public:
  enum class Among : std::uint8_t { kAll, kWritten };

  // The table must outlive the index.
  explicit ViewIndex(const ViewTable& layouts) : layouts_(layouts) {}

  void clear();
  void add_buffer(const BufferRecord& buffer) {
    append_record(buffers_,
                  {.elements = buffer.elements, .is_input = buffer.direction == Direction::kIn});
  }

  // Nothing ever writes an input, so its views never conflict.
  [[nodiscard]] bool is_of_input(const ArgRecord& arg) const {
    return buffers_[arg.buffer].is_input;
  }

  // New ids count up from 1, and a view keeps its id until it is removed. kNone for an empty view.
  [[gnu::always_inline]] ViewId find_or_add(const ArgRecord& arg) {
    Buffer& buffer = buffers_[arg.buffer];
    if (buffer.recent_layout != arg.layout()) [[unlikely]] {
      const std::uint32_t elements = layouts_[arg.layout()].elements;
      if (elements == 0) return ViewId::kNone;
      if (elements == buffer.elements) {
        buffer.whole_layout = arg.layout();
        if (buffer.whole == ViewId::kNone) buffer.whole = add_view(arg, kNoIndex, ViewId::kNone);
        return buffer.whole;
      }
    }
    ViewId& bucket = bucket_for(arg.buffer, arg.offset, arg.layout());
    return bucket != ViewId::kNone && !is_removed(bucket) ? bucket : add_member(arg, bucket);
  }
  // The same for most views that it has, and kNone for the others.
  [[nodiscard, gnu::always_inline]] ViewId find_quickly(const ArgRecord& arg) const {
    const Buffer& buffer = buffers_[arg.buffer];
    if (buffer.whole_layout == arg.layout()) return buffer.whole;
    const ViewId id = buckets_[first_bucket(arg.buffer, arg.offset, arg.layout())];
    const View& known = view(id);
    const bool matches = place_of(known.buffer, known.offset) == place_of(arg.buffer, arg.offset) &&
                         known.layout == arg.layout();
    return matches ? id : ViewId::kNone;
  }

  // Whether it is known without a search that no other view meets this one.
  [[nodiscard]] bool is_plainly_alone(ViewId id) const {
    const View& self = view(id);
    const Buffer& buffer = buffers_[self.buffer];
    if (self.family == kNoIndex) return buffer.families == 0;
    return buffer.families == 1 && buffer.whole == ViewId::kNone && families_[self.family].on_grid;
  }

  // Replaces `found` with the other views that share an element with this one. kWritten may leave
  // out those never passed to mark_written().
  void find_overlapping(ViewId id, Among among, std::vector<ViewId>& found);

  void mark_written(ViewId id) {
    if (view(id).family != kNoIndex) families_[view(id).family].written = true;
  }

  // Removes `inner` if `outer` surely holds all of it, and says whether it did.
  bool remove_if_covered(ViewId inner, ViewId outer);
  [[nodiscard]] bool is_removed(ViewId id) const { return (view(id).layout & kRemoved) != 0; }

 private:
  static constexpr std::size_t kFewestBuckets = 64;

  // In a view's layout. A removed view leaves its chain when a search next passes.
  static constexpr std::uint32_t kRemoved = 1U << 31;

  struct alignas(8) View {
    std::uint32_t buffer;
    std::uint32_t offset;
    std::uint32_t layout;
    // kNoIndex for the view of a whole buffer.
    std::uint32_t family;
    ViewId next;
  };
  struct Family {
    // Of the first member; all members share its envelope.
    std::uint32_t layout;
    std::uint32_t next;
    // Made by the first search. Its keys are offsets in units of about one run, which keeps it
    // dense.
    RadixForest::Tree tree{};
    std::uint32_t key_shift = 0;
    // A chain of the members that are not in the tree yet.
    ViewId unsorted = ViewId::kNone;
    std::uint32_t members = 0;
    std::uint32_t last_offset = 0;
    bool one_layout = true;
    // The members are disjoint, since they have one layout and lie on its grid.
    bool on_grid = true;
    bool written = false;
  };
  struct Buffer {
    std::uint32_t elements;
    bool is_input;
    ViewId whole = ViewId::kNone;
    // The last that stood for all of it.
    std::uint32_t whole_layout = kNoIndex;
    std::uint32_t families = 0;
    std::uint32_t first_family = kNoIndex;
    std::uint32_t recent_layout = kNoIndex;
    std::uint32_t recent_family = kNoIndex;
  };

  [[nodiscard]] View& view(ViewId id) { return views_[static_cast<std::uint32_t>(id)]; }
  [[nodiscard]] const View& view(ViewId id) const { return views_[static_cast<std::uint32_t>(id)]; }
  [[nodiscard]] const Footprint& footprint_of(const View& view) const {
    return layouts_[view.layout].footprint;
  }
  ViewId add_view(const ArgRecord& arg, std::uint32_t family, ViewId next) {
    return ViewId{append_record(views_, {arg.buffer, arg.offset, arg.layout(), family, next})};
  }
  static std::uint64_t place_of(std::uint32_t buffer, std::uint32_t offset) {
    return std::uint64_t{offset} << 32 | buffer;
  }
  [[nodiscard]] std::size_t first_bucket(std::uint32_t buffer, std::uint32_t offset,
                                         std::uint32_t layout) const {
    // Offsets meet the low half, the golden ratio, which spreads evenly spaced ones evenly.
    constexpr std::uint64_t kSpread = 0x6A09'E667'9E37'79B9;
    return (place_of(buffer, offset) + (std::uint64_t{layout} << 16)) * kSpread >> hash_shift_;
  }
  // The view's own, removed or not, or else the empty one that it would take.
  [[gnu::always_inline]] ViewId& bucket_for(std::uint32_t buffer, std::uint32_t offset,
                                            std::uint32_t layout) {
    for (std::size_t probe = first_bucket(buffer, offset, layout);;
         probe = (probe + 1) & (buckets_.size() - 1)) {
      ViewId& bucket = buckets_[probe];
      if (bucket == ViewId::kNone) return bucket;
      const View& known = view(bucket);
      if (known.offset == offset && known.buffer == buffer && (known.layout & ~kRemoved) == layout)
        return bucket;
    }
  }
  void empty_buckets(std::size_t views);
  void rehash();
  [[gnu::always_inline]] ViewId add_member(const ArgRecord& arg, ViewId& bucket) {
    Buffer& buffer = buffers_[arg.buffer];
    if (buffer.recent_layout != arg.layout()) [[unlikely]]
      choose_family(buffer, arg.layout());
    Family& family = families_[buffer.recent_family];
    ++family.members;
    // New views tend to come evenly spaced, and their buckets lie far apart.
    const std::uint32_t ahead =
        arg.offset + 4 * (arg.offset - std::exchange(family.last_offset, arg.offset));
    __builtin_prefetch(&buckets_[first_bucket(arg.buffer, ahead, arg.layout())]);
    if (family.on_grid) family.on_grid = layouts_[family.layout].footprint.is_on_grid(arg.offset);
    const ViewId id = family.unsorted = add_view(arg, buffer.recent_family, family.unsorted);
    if (std::exchange(bucket, id) == ViewId::kNone && --buckets_left_ == 0) [[unlikely]]
      rehash();
    return id;
  }
  void sort_members(Family& family, const Buffer& buffer);
  void choose_family(Buffer& buffer, std::uint32_t layout);
  void search_family(const Family& family, ViewId id, std::vector<ViewId>& found);
  void search_chain(std::uint32_t& first, ViewId id, std::vector<ViewId>& found);

  const ViewTable& layouts_;
  std::vector<Buffer> buffers_;
  std::vector<Family> families_;
  std::vector<View> views_;
  // Open addressing, at most half full. Views of whole buffers are not in it.
  std::vector<ViewId> buckets_;
  std::uint32_t hash_shift_ = 0;
  std::size_t buckets_left_ = 0;
  RadixForest forest_;
};

}  // namespace lockstep
