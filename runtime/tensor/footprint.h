#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>

#include "runtime/tensor/layout.h"

namespace lockstep {

// The set of offsets that a strided view touches, relative to its first: all sums of
// i * stride over its terms. Questions about it are answered exactly and without listing elements.
class Footprint {
 public:
  static constexpr std::int64_t kNone = std::numeric_limits<std::int64_t>::max();

  // The single offset 0.
  Footprint() = default;
  // For a layout that is not empty.
  explicit Footprint(const Layout& layout);

  // Every a + b, for two footprints made from layouts. Since footprints are symmetric, this is also
  // every a - b, shifted up by `right.last()`.
  [[nodiscard]] static Footprint sums(const Footprint& left, const Footprint& right);

  // A superset with each count rounded up to a power of two. Similar views share one.
  [[nodiscard]] Footprint envelope() const;

  [[nodiscard]] std::int64_t last() const { return size_ == 0 ? 0 : terms_[size_ - 1].reach; }
  // How many consecutive offsets come at a time.
  [[nodiscard]] std::int64_t run_length() const { return has_runs() ? terms_[0].count : 1; }
  [[nodiscard]] bool is_one_run() const { return size_ == (has_runs() ? 1U : 0U); }

  // Copies of a footprint that are placed on its grid, as tiles and columns are, are either equal
  // or disjoint.
  [[nodiscard]] bool is_on_grid(std::uint32_t offset) const {
    // The offset's digits, in the strides as bases. No element may carry into the next digit.
    for (std::uint32_t index = size_; index-- > 0;) {
      const auto stride = static_cast<std::uint32_t>(terms_[index].stride);
      const auto count = static_cast<std::uint32_t>(terms_[index].count);
      if (stride == 1) return offset % count == 0;
      if (offset / stride % count != 0) return false;
      offset %= stride;
      if (index > 0 && offset + terms_[index - 1].reach >= stride) return false;
    }
    return true;
  }

  // The smallest member that is at least `floor`, or kNone.
  [[nodiscard]] std::int64_t next_member(std::int64_t floor) const {
    return next_member(size_, floor);
  }

  // Whether `other`, placed `distance` after this, shares an offset with it.
  [[nodiscard]] bool overlaps(const Footprint& other, std::int64_t distance) const {
    if (distance > last() || distance + other.last() < 0) return false;
    return overlaps_in_bounds(other, distance);
  }

  // True only if this holds all of `other`, placed `distance` after it. It can miss a containment
  // between footprints of different strides.
  [[nodiscard]] bool surely_covers(const Footprint& other, std::int64_t distance) const;

  // Calls visit(offset) at the start of each run.
  template <class Visit>
  void for_each_run(std::int64_t offset, const Visit& visit) const {
    for_each_run(size_, offset, visit);
  }

  friend bool operator==(const Footprint& left, const Footprint& right);

 private:
  struct Term {
    std::int64_t stride;
    std::int64_t count;
    // The largest sum over this term and those below it.
    std::int64_t reach;

    friend bool operator==(const Term&, const Term&) = default;
  };

  [[nodiscard]] std::span<const Term> terms() const { return {terms_.data(), size_}; }
  [[nodiscard]] bool has_runs() const { return size_ > 0 && terms_[0].stride == 1; }
  // Terms come in rising order of stride, and fuse where that leaves the set as it is.
  void append(std::int64_t stride, std::int64_t count);
  [[nodiscard]] std::int64_t next_member(std::uint32_t terms, std::int64_t floor) const;
  [[nodiscard]] bool overlaps_in_bounds(const Footprint& other, std::int64_t distance) const;

  template <class Visit>
  void for_each_run(std::uint32_t terms, std::int64_t offset, const Visit& visit) const {
    if (terms == (has_runs() ? 1U : 0U)) {
      visit(offset);
      return;
    }
    const Term& term = terms_[terms - 1];
    for (std::int64_t i = 0; i < term.count; ++i) {
      for_each_run(terms - 1, offset + i * term.stride, visit);
    }
  }

  std::uint32_t size_ = 0;
  std::array<Term, std::size_t{2} * kMaxRank> terms_;
};

}  // namespace lockstep
