#include "runtime/pto/poison.h"

#include <algorithm>

#include "runtime/base/checksum.h"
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

bool is_mild(const Poisoning& poisoning, std::uint64_t buffer) {
  return buffer >= poisoning.strong_below ||
         (poisoning.contrary != nullptr &&
          !std::ranges::binary_search(poisoning.contrary->buffers, buffer));
}

}  // namespace

std::uint64_t temporary_poison(DType dtype, const Poisoning& poisoning, std::uint64_t buffer) {
  if (is_mild(poisoning, buffer)) return 0;
  if (poisoning.contrary != nullptr) return poisoning.contrary->bits;
  return dtype == DType::kBool ? 1 : strong_poison(dtype).bits;
}

std::uint64_t output_poison(DType dtype, const Poisoning& poisoning, std::uint64_t argument,
                            std::uint64_t position) {
  if (is_mild(poisoning, argument)) {
    return kind_of(dtype) == NumberKind::kFloat ? std::uint64_t{1} << (8 * element_bytes(dtype) - 1)
                                                : 0;
  }
  if (poisoning.contrary != nullptr) return poisoning.contrary->bits;
  if (dtype == DType::kBool) return 1;
  const auto [bits, variants] = strong_poison(dtype);
  if (!poisoning.is_scrambled) return bits + 1 + (argument + position) % variants;
  // The top bits stay, which keeps a float finite.
  const std::uint64_t spread = std::uint64_t{1} << (8 * element_bytes(dtype) * 3 / 4 - 1);
  return bits + 1 + Random(argument << 32 | position).next() % spread;
}

std::optional<std::uint64_t> contrary_poison(DType dtype, std::optional<std::uint64_t> position,
                                             std::uint64_t buffer, Comparison comparison,
                                             std::int64_t constant) {
  const auto holds = [&](std::uint64_t bits) {
    return compare_element(bytes_of(bits).data(), dtype, comparison, constant);
  };
  const auto holds_under = [&](const Poisoning& poisoning) {
    return holds(position ? output_poison(dtype, poisoning, buffer, *position)
                          : temporary_poison(dtype, poisoning, buffer));
  };
  const bool usual = holds_under({});
  if (holds_under(kAllStrong) != usual) return std::nullopt;
  if (kind_of(dtype) == NumberKind::kOpaque) {
    for (std::uint64_t bits = 0; bits < 256; ++bits) {
      if (holds(bits) != usual) return bits;
    }
    return std::nullopt;
  }
  // The nearest come first. Beside a large constant, a float's neighbours are further off.
  const auto wrapped = static_cast<std::uint64_t>(constant);
  const auto real = static_cast<double>(constant);
  for (const Scalar value :
       {Scalar(constant), Scalar(static_cast<std::int64_t>(wrapped + 1)),
        Scalar(static_cast<std::int64_t>(wrapped - 1)), Scalar(real * 1.01), Scalar(real * 0.99)}) {
    const std::optional<std::uint64_t> bits = encode_element(value, dtype);
    if (bits && holds(*bits) != usual) return bits;
  }
  return std::nullopt;
}

}  // namespace lockstep::pto
