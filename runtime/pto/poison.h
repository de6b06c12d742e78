// What memory holds before anything has written it.
//
// A result depends on such memory if it differs between a run under the mild poison and one under
// the strong poison. The mild one is zero, as on a fresh device, but for floats in an OUT tensor it
// is -0, which adding anything at all changes. The strong one is finite and so is its exponential,
// so a lane that is masked later, even by multiplying it with 0, does no harm; as an integer it is
// a small index.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "runtime/tensor/dtype.h"

namespace lockstep::pto {

// A run's buffers are numbered: its arguments, then its temporaries in order of allocation.
struct Poisoning {
  // The buffers below this number get the strong poison.
  std::uint64_t strong_below = 0;
  // The tasks that are given this one are marked.
  std::optional<std::uint64_t> watched;
  // The strong poison has few values, so a copy from one unwritten element to another may look like
  // no write. This gives each element of an OUT tensor its own, as far as the dtype allows.
  bool is_scrambled = false;
};

inline constexpr Poisoning kAllStrong{.strong_below = ~std::uint64_t{0}};

// An element's bits. No element of an OUT tensor has the strong poison of a temporary, and its own
// differs from its neighbours', so that a copy of unwritten memory is not taken for no write.
[[nodiscard]] std::uint64_t temporary_poison(DType dtype, bool strong);
[[nodiscard]] std::uint64_t output_poison(DType dtype, const Poisoning& poisoning,
                                          std::uint64_t argument, std::uint64_t position);

}  // namespace lockstep::pto
