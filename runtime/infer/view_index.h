#pragma once

#include <cstdint>
#include <vector>

#include "runtime/infer/radix_forest.h"
#include "runtime/infer/view_table.h"

namespace lockstep {

// One distinct view of one buffer. Zero is none.
enum class ViewId : std::uint32_t { kNone };

// Finds the views of a buffer that share an element with a given one, at a cost that follows the
// number of matches, not the number of views or of elements.
//
// Views with similar layouts form a family, kept in order of offset. The offsets at which a member
// could meet the query are themselves a strided set, and the search leaps between that set and the
// offsets that exist. Tiles and columns therefore take a few steps each, with no special case.
class ViewIndex {
 public:
  enum class Among : std::uint8_t { kAll, kWritten };

  // The table must outlive the index.
  explicit ViewIndex(const ViewTable& layouts) : layouts_(layouts) {}

  void clear();
  void add_buffer(std::uint32_t elements) { buffers_.push_back({.elements = elements}); }

  // For a view that is not empty. New ids count up from 1. A view that was seen before nearly
  // always gets its old id; if not, the two simply overlap.
  [[gnu::always_inline]] ViewId find_or_add(const ArgRecord& arg) {
    Buffer& buffer = buffers_[arg.buffer];
    if (layouts_[arg.layout()].elements == buffer.elements) {
      if (buffer.whole == ViewId::kNone) buffer.whole = add_view(arg, kNoIndex, ViewId::kNone);
      return buffer.whole;
    }
    if (buffer.recent_layout != arg.layout()) choose_family(buffer, arg.layout());
    const Family& family = families_[buffer.recent_family];
    ViewId id{forest_.find(family.tree, arg.offset >> family.key_shift)};
    for (std::uint32_t tried = 0; id != ViewId::kNone && tried < kLookBack; ++tried) {
      const View& known = view(id);
      if (known.offset == arg.offset && known.layout == arg.layout()) return id;
      id = known.next;
    }
    return add_member(arg, buffer.recent_family);
  }

  // Whether it is known without a search that no other view meets this one.
  [[nodiscard]] bool is_plainly_alone(ViewId id) const {
    const View& self = view(id);
    const Buffer& buffer = buffers_[self.buffer];
    if (self.family == kNoIndex) return buffer.families == 0;
    return buffer.families == 1 && buffer.whole == ViewId::kNone &&
           families_[self.family].tile_length != 0;
  }

  // Replaces `found` with the other views that share an element with this one. kWritten may leave
  // out those never passed to mark_written().
  void find_overlapping(ViewId id, Among among, std::vector<ViewId>& found);

  void mark_written(ViewId id) {
    if (view(id).family != kNoIndex) families_[view(id).family].written = true;
  }

  // Removes `inner` if `outer` surely holds all of it, and says whether it did.
  bool remove_if_covered(ViewId inner, ViewId outer);
  [[nodiscard]] bool is_removed(ViewId id) const { return view(id).buffer == kNoIndex; }

 private:
  // Many views can start at one offset, as prefixes do. Only the latest are tried for a match.
  static constexpr std::uint32_t kLookBack = 8;

  struct View {
    // kNoIndex once removed. A removed view leaves its chain when a search next passes.
    std::uint32_t buffer;
    std::uint32_t offset;
    // Also kNoIndex once removed, so that it matches nothing.
    std::uint32_t layout;
    // kNoIndex for the view of a whole buffer.
    std::uint32_t family;
    ViewId next;
  };
  struct Family {
    // Of the first member; all members share its envelope.
    std::uint32_t layout;
    RadixForest::Tree tree;
    // Keys are offsets in units of about one run, which keeps the tree dense.
    std::uint32_t key_shift;
    // While this is not 0, the members are aligned runs of this length, and so are disjoint.
    std::uint32_t tile_length;
    std::uint32_t next;
    std::uint32_t members = 0;
    bool one_layout = true;
    bool written = false;
  };
  struct Buffer {
    std::uint32_t elements;
    ViewId whole = ViewId::kNone;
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
    views_.push_back({arg.buffer, arg.offset, arg.layout(), family, next});
    return ViewId{size32(views_) - 1};
  }
  ViewId add_member(const ArgRecord& arg, std::uint32_t family_index);
  void choose_family(Buffer& buffer, std::uint32_t layout);
  void search_family(const Family& family, ViewId id, std::vector<ViewId>& found);
  void search_chain(std::uint32_t& first, ViewId id, std::vector<ViewId>& found);

  const ViewTable& layouts_;
  std::vector<Buffer> buffers_;
  std::vector<Family> families_;
  std::vector<View> views_;
  RadixForest forest_;
};

}  // namespace lockstep
