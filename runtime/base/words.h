#pragma once

#include <bit>
#include <cstdint>

namespace lockstep {

// Sixteen 32-bit words that stay in vector registers. A processor cannot pass a narrow store on to
// a wide load, so to change a field of a value in memory and then copy the value stalls it.
// Changing the value here does not.
class Words {
 public:
  template <class T>
  [[nodiscard, gnu::always_inline]] static Words of(const T& value) {
    return std::bit_cast<Words>(value);
  }

  // Wraps.
  [[gnu::always_inline]] void add(std::uint32_t word, std::uint32_t amount) {
    for (std::uint32_t quarter = 0; quarter < 4; ++quarter)
      quarters_[quarter] += std::bit_cast<Quarter>(indices_of(quarter) == word) & amount;
  }

  // Those after `word` and before `end` move down by one, and a zero follows them. `end` is
  // below 13.
  [[gnu::always_inline]] void remove(std::uint32_t word, std::uint32_t end) {
    for (std::uint32_t quarter = 0; quarter < 3; ++quarter) {
      const Quarter indices = indices_of(quarter);
      const Quarter next =
          __builtin_shufflevector(quarters_[quarter], quarters_[quarter + 1], 1, 2, 3, 4);
      quarters_[quarter] =
          (quarters_[quarter] & std::bit_cast<Quarter>((indices < word) | (indices >= end))) |
          (next & std::bit_cast<Quarter>((indices >= word) & (indices < end - 1)));
    }
  }

  // Whether the first fourteen are equal.
  [[nodiscard, gnu::always_inline]] bool starts_like(const Words& other) const {
    using Halves [[gnu::vector_size(16)]] = std::uint64_t;
    const auto difference = [&](std::size_t quarter) {
      return std::bit_cast<Halves>(quarters_[quarter] ^ other.quarters_[quarter]);
    };
    const Halves any =
        difference(0) | difference(1) | difference(2) | (difference(3) & Halves{~0ULL, 0});
    return (any[0] | any[1]) == 0;
  }

 private:
  using Quarter [[gnu::vector_size(16)]] = std::uint32_t;

  static Quarter indices_of(std::uint32_t quarter) { return Quarter{0, 1, 2, 3} + 4 * quarter; }

  Quarter quarters_[4];  // NOLINT(modernize-avoid-c-arrays): a template would drop the attribute.
};

}  // namespace lockstep
