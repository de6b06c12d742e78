#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace lockstep::props {

// A set of small numbers. It grows as needed, and allocates only for members from 64 on. Sets with
// the same members are equal.
class BitSet {
 public:
  void insert(std::size_t member) {
    if (member / 64 > later_.size()) later_.resize(member / 64);
    (member < 64 ? first_ : later_[member / 64 - 1]) |= std::uint64_t{1} << (member % 64);
  }

  void insert_all(const BitSet& other) {
    first_ |= other.first_;
    if (other.later_.size() > later_.size()) later_.resize(other.later_.size());
    for (std::size_t at = 0; at < other.later_.size(); ++at) later_[at] |= other.later_[at];
  }

  [[nodiscard]] bool contains(std::size_t member) const {
    return member / 64 <= later_.size() && ((word(member / 64) >> (member % 64)) & 1) != 0;
  }

  [[nodiscard]] bool empty() const { return first_ == 0 && later_.empty(); }

  // In ascending order.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t at = 0; at <= later_.size(); ++at) {
      for (std::uint64_t rest = word(at); rest != 0; rest &= rest - 1)
        visit(at * 64 + std::countr_zero(rest));
    }
  }
  [[nodiscard]] std::vector<std::size_t> members() const {
    std::vector<std::size_t> found;
    for_each([&](std::size_t member) { found.push_back(member); });
    return found;
  }

  friend bool operator==(const BitSet&, const BitSet&) = default;

 private:
  [[nodiscard]] std::uint64_t word(std::size_t at) const {
    return at == 0 ? first_ : later_[at - 1];
  }

  std::uint64_t first_ = 0;
  std::vector<std::uint64_t> later_;  // The last is never 0.
};

}  // namespace lockstep::props
