#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace lockstep::props {

// A set of small numbers. It grows as needed, and sets with the same members are equal.
class BitSet {
 public:
  void insert(std::size_t member) {
    if (member / 64 >= words_.size()) words_.resize(member / 64 + 1);
    words_[member / 64] |= std::uint64_t{1} << (member % 64);
  }

  void insert_all(const BitSet& other) {
    if (other.words_.size() > words_.size()) words_.resize(other.words_.size());
    for (std::size_t at = 0; at < other.words_.size(); ++at) words_[at] |= other.words_[at];
  }

  [[nodiscard]] bool contains(std::size_t member) const {
    return member / 64 < words_.size() && ((words_[member / 64] >> (member % 64)) & 1) != 0;
  }

  [[nodiscard]] bool intersects(const BitSet& other) const {
    for (std::size_t at = 0; at < std::min(words_.size(), other.words_.size()); ++at) {
      if ((words_[at] & other.words_[at]) != 0) return true;
    }
    return false;
  }

  [[nodiscard]] bool empty() const { return words_.empty(); }

  // In ascending order.
  [[nodiscard]] std::vector<std::size_t> members() const {
    std::vector<std::size_t> found;
    for (std::size_t member = 0; member < words_.size() * 64; ++member) {
      if (contains(member)) found.push_back(member);
    }
    return found;
  }

  friend bool operator==(const BitSet&, const BitSet&) = default;

 private:
  std::vector<std::uint64_t> words_;  // The last is never 0.
};

}  // namespace lockstep::props
