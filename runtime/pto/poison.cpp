#include "runtime/pto/poison.h"

#include "runtime/base/random.h"

namespace lockstep::pto {
namespace {

struct Strong {
  std::uint64_t bits;
  // How many patterns after it serve as well. A prime, so that tiles seldom line up with it.
  std::uint64_t variants;
};

// Bytes and 16-bit integers often stand for floats, and 0x42 in every byte is about 48 as one.
Strong strong_poison(DType dtype) {
  if (dtype == DType::kF32) return {0x4242'4242, 61};
  if (dtype == DType::kF16) return {0x4842, 61};
  if (element_bytes(dtype) == 2) return {0x4242, 13};
  if (element_bytes(dtype) == 1) return {0x42, 5};
  return {3, 5};
}

}  // namespace

std::uint64_t temporary_poison(DType dtype, bool strong) {
  if (!strong) return 0;
  return dtype == DType::kBool ? 1 : strong_poison(dtype).bits;
}

std::uint64_t output_poison(DType dtype, const Poisoning& poisoning, std::uint64_t argument,
                            std::uint64_t position) {
  if (argument >= poisoning.strong_below) {
    return kind_of(dtype) == NumberKind::kFloat ? std::uint64_t{1} << (8 * element_bytes(dtype) - 1)
                                                : 0;
  }
  if (dtype == DType::kBool) return 1;
  const auto [bits, variants] = strong_poison(dtype);
  if (!poisoning.is_scrambled) return bits + 1 + (argument + position) % variants;
  // The top bits stay, which keeps a float finite.
  const std::uint64_t spread = std::uint64_t{1} << (8 * element_bytes(dtype) * 3 / 4 - 1);
  return bits + 1 + Random(argument << 32 | position).next() % spread;
}

}  // namespace lockstep::pto
