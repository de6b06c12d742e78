// What memory holds before anything has written it.
//
// A result depends on such memory if it differs between a run under the mild poison and one under
// the strong poison. The mild one is zero, as on a fresh device, but for floats in an OUT tensor it
// is -0, which adding anything at all changes. The strong one is finite and so is its exponential,
// so a lane that is masked later, even by multiplying it with 0, does no harm; as an integer it is
// a small index. A predicate may go the same way under both, so its buffer also gets a contrary
// one.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/tensor/comparison.h"
#include "runtime/tensor/dtype.h"

namespace lockstep::pto {

// An element that turns some predicates the other way, and the buffers that those test.
struct Contrary {
  std::uint64_t bits;
  // In rising order.
  std::vector<std::uint64_t> buffers;
};

// A run's buffers are numbered: its arguments, then its temporaries in order of allocation.
struct Poisoning {
  // The buffers below this number get the strong poison.
  std::uint64_t strong_below = 0;
  // The tasks that are given this one are marked.
  std::optional<std::uint64_t> watched;
  // The strong poison has few values, so a copy from one unwritten element to another may look like
  // no write. This gives each element of an OUT tensor its own, as far as the dtype allows.
  bool is_scrambled = false;
  // Takes the strong poison's place in its own buffers, and the others then get the mild one.
  const Contrary* contrary = nullptr;

  [[nodiscard]] Poisoning below(std::uint64_t buffer) const {
    return {buffer, watched, is_scrambled, contrary};
  }
};

inline constexpr Poisoning kAllStrong{.strong_below = ~std::uint64_t{0}};

// An element's bits. No element of an OUT tensor has the strong poison of a temporary, and its own
// differs from its neighbours', so that a copy of unwritten memory is not taken for no write.
[[nodiscard]] std::uint64_t temporary_poison(DType dtype, const Poisoning& poisoning,
                                             std::uint64_t buffer);
[[nodiscard]] std::uint64_t output_poison(DType dtype, const Poisoning& poisoning,
                                          std::uint64_t argument, std::uint64_t position);

// Finite bits for which the comparison goes the other way than under both the mild and the strong
// poison. Nothing if those two already differ, or if it can go only one way. `position` is the
// element's in an OUT tensor, and empty for a temporary.
[[nodiscard]] std::optional<std::uint64_t> contrary_poison(DType dtype,
                                                           std::optional<std::uint64_t> position,
                                                           std::uint64_t buffer,
                                                           Comparison comparison,
                                                           std::int64_t constant);

}  // namespace lockstep::pto
