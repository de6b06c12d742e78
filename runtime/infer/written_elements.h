#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtime/infer/view_table.h"

namespace lockstep {

// Which elements of each buffer hold a value, in submission order. A buffer that is staged, filled
// or written whole costs nothing; one that is written in parts takes a bit per element.
class WrittenElements {
 public:
  struct Gap {
    std::uint64_t elements;
    // The offset in the buffer of the lowest one.
    std::uint32_t first;
  };

  // The table must outlive it.
  explicit WrittenElements(const ViewTable& layouts) : layouts_(layouts) {}

  void clear();
  void add_buffer(std::uint32_t elements, bool written) {
    buffers_.push_back({.elements = elements, .unwritten = written ? 0 : elements});
  }

  // Moves each buffer to its new index, or drops it for kNoIndex. The layouts may have changed.
  void keep_only(std::span<const std::uint32_t> new_indices);

  [[nodiscard]] bool is_complete(std::uint32_t buffer) const {
    return buffers_[buffer].unwritten == 0;
  }
  [[nodiscard]] bool is_untouched(std::uint32_t buffer) const {
    return buffers_[buffer].unwritten == buffers_[buffer].elements;
  }

  // Returns whether that has completed the buffer.
  bool write(const ArgRecord& view) {
    if (is_complete(view.buffer)) return false;
    write_part(view);
    return is_complete(view.buffer);
  }

  // The elements of a view that nothing has written.
  [[nodiscard]] std::optional<Gap> gap_in(const ArgRecord& view) {
    if (buffers_[view.buffer].unwritten == 0) return std::nullopt;
    return search_view(view);
  }
  [[nodiscard]] std::optional<Gap> gap_in_buffer(std::uint32_t buffer) const;

 private:
  struct Buffer {
    std::uint32_t elements;
    std::uint32_t unwritten;
    // The view last known to be written, which saves a search when it is used again.
    std::uint32_t known_offset = 0;
    std::uint32_t known_layout = kNoIndex;
    // Set by the first partial write.
    std::optional<std::size_t> first_word;

    [[nodiscard]] bool knows(const ArgRecord& view) const {
      return view.offset == known_offset && view.layout() == known_layout;
    }
    void remember(const ArgRecord& view) {
      known_offset = view.offset;
      known_layout = view.layout();
    }
  };

  void write_part(const ArgRecord& view);
  std::optional<Gap> search_view(const ArgRecord& view);
  void search_run(const Buffer& buffer, std::uint64_t start, std::uint64_t length, Gap& gap) const;

  const ViewTable& layouts_;
  std::vector<Buffer> buffers_;
  std::vector<std::uint64_t> words_;
  std::vector<Buffer*> by_word_;
};

}  // namespace lockstep
