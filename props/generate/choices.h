#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <span>

#include "runtime/base/random.h"

namespace lockstep::props {

// The one source of a generator's decisions: a seed, or a fuzzer's bytes. Zero is always the
// simplest answer, and the only one once the bytes run out. Use it from one thread at a time.
class Choices {
 public:
  explicit Choices(std::uint64_t seed) : random_(Random(seed)) {}
  // `bytes` must outlive this object.
  explicit Choices(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  // A value in [0, bound), for a bound from 1 to 2^32 - 1.
  std::uint32_t below(std::size_t bound);
  // Both ends are included.
  std::uint32_t between(std::uint32_t least, std::uint32_t most) {
    return least + below(most - least + 1);
  }
  bool percent(std::uint32_t chance) { return below(100) + chance >= 100; }
  // A position in `weights`, of which at least one must be positive.
  std::size_t weighted(std::initializer_list<std::uint32_t> weights);

  template <class Items>
  auto& pick(Items& items) {
    return items[below(std::size(items))];
  }

 private:
  std::optional<Random> random_;
  std::span<const std::uint8_t> bytes_;
};

}  // namespace lockstep::props
