#include "runtime/tensor/footprint.h"

#include <algorithm>
#include <bit>

namespace lockstep {

Footprint::Footprint(const Layout& layout) {
  std::array<std::uint32_t, kMaxRank> order{0, 1, 2, 3, 4};
  std::ranges::sort(order, {}, [&](std::uint32_t dim) { return layout.strides[dim]; });
  for (const std::uint32_t dim : order) append(layout.strides[dim], layout.sizes[dim]);
}

void Footprint::append(std::int64_t stride, std::int64_t count) {
  if (count <= 1) return;
  const std::int64_t reach = last() + (count - 1) * stride;
  if (size_ > 0) {
    Term& below = terms_[size_ - 1];
    if (stride <= below.stride * below.count && stride % below.stride == 0) {
      below.count += (count - 1) * (stride / below.stride);
      below.reach = reach;
      return;
    }
  }
  terms_[size_++] = {stride, count, reach};
}

Footprint Footprint::sums(const Footprint& left, const Footprint& right) {
  decltype(terms_) merged;
  std::ranges::merge(left.terms(), right.terms(), merged.begin(), {}, &Term::stride, &Term::stride);
  Footprint result;
  for (const Term& term : std::span(merged.data(), left.size_ + right.size_)) {
    result.append(term.stride, term.count);
  }
  return result;
}

Footprint Footprint::envelope() const {
  Footprint result;
  for (const Term& term : terms()) {
    const std::uint64_t rounded = std::bit_ceil(static_cast<std::uint64_t>(term.count));
    result.append(term.stride, static_cast<std::int64_t>(rounded));
  }
  return result;
}

std::int64_t Footprint::next_member(std::uint32_t terms, std::int64_t floor) const {
  if (floor <= 0) return 0;
  if (terms == 0 || floor > terms_[terms - 1].reach) return kNone;
  const Term& term = terms_[terms - 1];
  if (term.stride == 1) return floor;
  // Usually one or two steps of this term can reach `floor`. More can only when the terms below
  // span more than one stride, as for two views with unrelated steps.
  const std::int64_t below = terms == 1 ? 0 : terms_[terms - 2].reach;
  std::int64_t step = floor > below ? (floor - below - 1) / term.stride + 1 : 0;
  std::int64_t best = kNone;
  for (; step < term.count && step * term.stride < best && best != floor; ++step) {
    const std::int64_t base = step * term.stride;
    best = std::min(best, base + next_member(terms - 1, floor - base));
  }
  return best;
}

bool Footprint::overlaps_in_bounds(const Footprint& other, std::int64_t distance) const {
  if (other.is_one_run()) return next_member(distance) <= distance + other.last();
  const std::int64_t wanted = distance + other.last();
  return sums(*this, other).next_member(wanted) == wanted;
}

bool Footprint::surely_covers(const Footprint& other, std::int64_t distance) const {
  if (distance < 0 || distance + other.last() > last()) return false;
  if (is_one_run()) return true;
  // Place `other` as a box: each of its terms must stay inside our term of the same stride.
  std::uint32_t unplaced = other.size_;
  for (std::uint32_t index = size_; index-- > 0;) {
    const Term& term = terms_[index];
    const bool matched = unplaced > 0 && other.terms_[unplaced - 1].stride == term.stride;
    const std::int64_t count = matched ? other.terms_[--unplaced].count : 1;
    if (distance / term.stride + count > term.count) return false;
    distance %= term.stride;
  }
  return unplaced == 0 && distance == 0;
}

bool operator==(const Footprint& left, const Footprint& right) {
  return std::ranges::equal(left.terms(), right.terms());
}

}  // namespace lockstep
