// How the built-in kernels compute on each dtype and divide work among blocks.
#pragma once

#include <cstdint>
#include <type_traits>

#include "runtime/kernel/context.h"

namespace lockstep::builtin {

template <class T>
inline constexpr bool kIsShortFloat = std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>;

// The type to compute in. Integers are unsigned and never narrower than int, so that they wrap.
template <class T>
using Wide = std::conditional_t<std::is_integral_v<T>,
                                std::conditional_t<sizeof(T) == 8, T, std::uint32_t>, float>;

template <class T>
Wide<T> widen(T element) {
  if constexpr (kIsShortFloat<T>)
    return element.to_float();
  else
    return element;
}

template <class T>
T narrow(Wide<T> value) {
  if constexpr (kIsShortFloat<T>)
    return T::from(value);
  else
    return static_cast<T>(value);
}

// Calls visit(T{}) with the unsigned type of the dtype's size.
template <class Visit>
void with_bits_type(DType dtype, const Visit& visit) {
  switch (element_bytes(dtype)) {
    case 1: return visit(std::uint8_t{});
    case 2: return visit(std::uint16_t{});
    case 4: return visit(std::uint32_t{});
    default: return visit(std::uint64_t{});
  }
}

// The same, but a float dtype gives its own type.
template <class Visit>
void with_number_type(DType dtype, const Visit& visit) {
  switch (dtype) {
    case DType::kF32: return visit(float{});
    case DType::kF16: return visit(Half{});
    case DType::kBf16: return visit(BFloat16{});
    default: return with_bits_type(dtype, visit);
  }
}

struct Share {
  std::uint64_t begin;
  std::uint64_t end;
};

// The `index`th of `parts` parts of [0, total).
inline Share share_of(std::uint64_t index, std::uint64_t parts, std::uint64_t total) {
  if (parts == 1) return {0, total};
  return {total * index / parts, total * (index + 1) / parts};
}

// This block's part.
inline Share share_of(const KernelContext& context, std::uint64_t total) {
  return share_of(context.block_index(), context.block_count(), total);
}

// A tensor argument as T, which need only have its dtype's size.
template <class T>
View<T> view_as(const KernelContext& context, std::size_t arg, Access access) {
  return {records_at<T>(context.address(arg, access)), context.call().view(arg)};
}

}  // namespace lockstep::builtin
