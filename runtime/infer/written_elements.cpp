#include "runtime/infer/written_elements.h"

#include <algorithm>
#include <bit>

namespace lockstep {
namespace {

constexpr std::uint64_t kWordBits = 64;

// Calls visit(word, mask) for each word that the bits [start, start + length) touch.
template <class Visit>
void for_each_word(std::uint64_t start, std::uint64_t length, const Visit& visit) {
  for (const std::uint64_t end = start + length; start < end;) {
    const std::uint64_t skipped = start % kWordBits;
    const std::uint64_t taken = std::min(kWordBits - skipped, end - start);
    visit(start / kWordBits, ~std::uint64_t{0} >> (kWordBits - taken) << skipped);
    start += taken;
  }
}

}  // namespace

void WrittenElements::clear() {
  buffers_.clear();
  words_.clear();
}

void WrittenElements::keep_only(std::span<const std::uint32_t> new_indices) {
  std::size_t kept = 0;
  by_word_.clear();
  for (std::size_t old = 0; old < new_indices.size(); ++old) {
    if (new_indices[old] == kNoIndex) continue;
    Buffer& buffer = buffers_[kept++] = buffers_[old];
    buffer.known_layout = kNoIndex;
    if (buffer.unwritten == 0) buffer.first_word.reset();
    if (buffer.first_word) by_word_.push_back(&buffer);
  }
  buffers_.resize(kept);
  // In place, so that the bits of a large and lasting buffer soon stop moving.
  std::ranges::sort(by_word_, {}, &Buffer::first_word);
  std::size_t end = 0;
  for (Buffer* buffer : by_word_) {
    const std::size_t first = std::exchange(buffer->first_word, end).value_or(end);
    const std::size_t count = align_up(buffer->elements, kWordBits) / kWordBits;
    std::shift_left(words_.data() + end, words_.data() + first + count,
                    static_cast<std::ptrdiff_t>(first - end));
    end += count;
  }
  words_.resize(end);
}

void WrittenElements::write_part(const ArgRecord& view) {
  Buffer& buffer = buffers_[view.buffer];
  const ViewGeometry& geometry = layouts_[view.layout()];
  if (geometry.elements == buffer.elements) buffer.unwritten = 0;
  if (buffer.unwritten == 0 || geometry.elements == 0 || buffer.knows(view)) return;
  if (!buffer.first_word) {
    buffer.first_word = words_.size();
    words_.resize(words_.size() + align_up(buffer.elements, kWordBits) / kWordBits);
  }
  std::uint64_t* words = words_.data() + *buffer.first_word;
  const std::int64_t length = geometry.footprint.run_length();
  geometry.footprint.for_each_run(view.offset, [&](std::int64_t start) {
    for_each_word(start, length, [&](std::uint64_t word, std::uint64_t mask) {
      buffer.unwritten -= std::popcount(mask & ~words[word]);
      words[word] |= mask;
    });
  });
  buffer.remember(view);
}

void WrittenElements::search_run(const Buffer& buffer, std::uint64_t start, std::uint64_t length,
                                 Gap& gap) const {
  for_each_word(start, length, [&](std::uint64_t word, std::uint64_t mask) {
    const std::uint64_t missing =
        buffer.first_word ? mask & ~words_[*buffer.first_word + word] : mask;
    if (missing == 0) return;
    if (gap.elements == 0) {
      gap.first = static_cast<std::uint32_t>(word * kWordBits + std::countr_zero(missing));
    }
    gap.elements += std::popcount(missing);
  });
}

std::optional<WrittenElements::Gap> WrittenElements::search_view(const ArgRecord& view) {
  Buffer& buffer = buffers_[view.buffer];
  const ViewGeometry& geometry = layouts_[view.layout()];
  if (geometry.elements == 0 || buffer.knows(view)) return std::nullopt;
  Gap gap{};
  const std::int64_t length = geometry.footprint.run_length();
  geometry.footprint.for_each_run(
      view.offset, [&](std::int64_t start) { search_run(buffer, start, length, gap); });
  if (gap.elements != 0) return gap;
  buffer.remember(view);
  return std::nullopt;
}

std::optional<WrittenElements::Gap> WrittenElements::gap_in_buffer(std::uint32_t buffer) const {
  if (buffers_[buffer].unwritten == 0) return std::nullopt;
  Gap gap{};
  search_run(buffers_[buffer], 0, buffers_[buffer].elements, gap);
  return gap;
}

}  // namespace lockstep
