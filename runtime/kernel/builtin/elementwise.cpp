// Every elementwise kernel is result = operation(left, right), one row at a time.
#include <algorithm>
#include <cstring>

#include "runtime/kernel/builtin/kernels.h"
#include "runtime/kernel/builtin/numbers.h"
#include "runtime/kernel/builtin/vectors.h"

namespace lockstep::builtin {
namespace {

// These update in place, since a vector cannot be returned from a function of another width.
struct Add {
  [[gnu::always_inline]] static void apply(auto& left, const auto& right) { left += right; }
};
struct Multiply {
  [[gnu::always_inline]] static void apply(auto& left, const auto& right) { left *= right; }
};
// It is applied to bits, so that every dtype and every NaN survives.
struct Assign {
  [[gnu::always_inline]] static void apply(auto& left, const auto& right) { left = right; }
};

template <class Operation>
constexpr bool kIsAssign = std::is_same_v<Operation, Assign>;

// Shorter rows gain nothing from wide vectors.
constexpr std::size_t kWideBytes = 256;
// From here on, the C library has quicker ways to copy than a loop.
constexpr std::size_t kMemmoveBytes = 4096;

// In place of a tensor argument: the task's scalar.
constexpr std::size_t kScalarOperand = ~std::size_t{0};

// Which arguments a kernel's operands are.
struct Operands {
  std::size_t result;
  std::size_t left;
  std::size_t right;

  [[nodiscard]] bool are_flat(const KernelCall& call) const {
    return call.view(result).contiguous != 0 && call.view(left).contiguous != 0 &&
           (right == kScalarOperand || call.view(right).contiguous != 0);
  }
};

template <class T>
struct Row {
  T* first;
  std::size_t stride;
};

template <class T, class Operation>
T combine(T left, T right) {
  Wide<T> value = widen(left);
  Operation::apply(value, widen(right));
  return narrow<T>(value);
}

// The right row is dense too, or one constant.
template <class T, class Operation, bool kHasConstant, bool kBypassesCaches = false>
struct DenseLoop {
  template <std::size_t kBytes>
  [[gnu::always_inline]] static void run(T* result, const T* left, const T* right,
                                         std::size_t count) {
    constexpr std::size_t kStep = kBytes / sizeof(T);
    Vector<T, kBytes> second{};
    for (std::size_t lane = 0; kHasConstant && lane < kStep; ++lane) second[lane] = *right;
    std::size_t at = 0;
#pragma GCC unroll 1
    for (; at + kStep <= count; at += kStep) {
      Vector<T, kBytes> first;
      std::memcpy(&first, left + at, kBytes);
      if constexpr (!kHasConstant) std::memcpy(&second, right + at, kBytes);
      Operation::apply(first, second);
      if constexpr (kBypassesCaches) {
        store_past_caches(result + at, std::bit_cast<Vector<long long, 16>>(first));
      } else {
        std::memcpy(result + at, &first, kBytes);
      }
    }
    if constexpr (kBypassesCaches) finish_stores_past_caches();
#pragma GCC unroll 1
    for (; at < count; ++at) {
      result[at] = combine<T, Operation>(left[at], right[kHasConstant ? 0 : at]);
    }
  }
};

// A result that would not stay in the caches anyway need not be fetched before it is overwritten.
template <class T>
bool is_past_caches(const T* result, std::size_t count) {
  return count * sizeof(T) >= (16 << 20) && std::bit_cast<std::uintptr_t>(result) % 16 == 0;
}

template <class T, class Operation, bool kHasConstant>
void apply_to_row(Row<T> result, Row<T> left, Row<T> right, std::size_t count) {
  if constexpr (!kIsShortFloat<T>) {
    if (count * sizeof(T) >= 16 && result.stride == 1 && left.stride == 1 &&
        (kHasConstant || right.stride == 1)) {
      if (kIsAssign<Operation> && !kHasConstant && count * sizeof(T) >= kMemmoveBytes) {
        std::memmove(result.first, right.first, count * sizeof(T));
        return;
      }
      if (is_past_caches(result.first, count) &&
          (kIsAssign<Operation> || result.first != left.first)) {
        return DenseLoop<T, Operation, kHasConstant, true>::template run<16>(
            result.first, left.first, right.first, count);
      }
      const VectorWidth width =
          count * sizeof(T) < kWideBytes ? VectorWidth::k16 : widest_vectors();
      run_on_vectors<DenseLoop<T, Operation, kHasConstant>>(width, result.first, left.first,
                                                            right.first, count);
      return;
    }
  }
#pragma GCC unroll 1
  for (std::size_t i = 0; i < count; ++i) {
    result.first[i * result.stride] =
        combine<T, Operation>(left.first[i * left.stride], right.first[i * right.stride]);
  }
}

// The signature's check has seen to the argument's presence, access and dtype.
template <class T>
T* first_element(const KernelContext& context, std::size_t arg) {
  const ArgRecord& record = context.call().args[arg];
  return records_at<T>(context.buffers()[record.buffer]) + record.offset;
}

// The task's scalar as an element of its tensors' dtype.
template <class T>
T constant_of(const KernelCall& call, DType dtype) {
  const Scalar value = call.scalars[0].value();
  if constexpr (sizeof(T) == sizeof(float)) {
    if (dtype == DType::kF32) return std::bit_cast<T>(static_cast<float>(value.to_double()));
  }
  if constexpr (std::is_integral_v<T>) {
    const bool is_whole = value.kind() != Scalar::Kind::kFloat;
    if (is_whole && kind_of(dtype) != NumberKind::kFloat) return static_cast<T>(value.bits());
  }
  const std::uint64_t bits = encode_element(value, dtype).value_or(0);
  T element;
  std::memcpy(&element, &bits, sizeof(T));
  return element;
}

template <class T, class Operation, bool kHasConstant>
[[gnu::noinline]] void apply_to_views(const KernelContext& context, Operands operands) {
  const KernelCall& call = context.call();
  const LayoutRecord& shape = call.view(operands.result);
  T constant{};
  if constexpr (kHasConstant) constant = constant_of<T>(call, shape.layout.dtype);
  const bool is_flat = operands.are_flat(call);
  const std::uint32_t inner = shape.layout.rank - 1;
  const std::uint64_t length = shape.layout.sizes[inner];
  const Share share = share_of(context, shape.elements);
  for (std::uint64_t position = share.begin; position < share.end;) {
    const auto row = [&](std::size_t arg) -> Row<T> {
      T* first = first_element<T>(context, arg);
      if (is_flat) return {first + position, 1};
      const Layout& layout = call.view(arg).layout;
      return {first + layout.offset_of(position), layout.strides[inner]};
    };
    const std::uint64_t rest = share.end - position;
    const std::uint64_t count = is_flat ? rest : std::min(length - position % length, rest);
    apply_to_row<T, Operation, kHasConstant>(
        row(operands.result), row(operands.left),
        kHasConstant ? Row<T>{&constant, 0} : row(operands.right), count);
    position += count;
  }
}

template <class T, class Operation, Operands kOperands>
[[gnu::noinline]] void apply_to_many(const KernelContext& context) {
  constexpr bool kHasConstant = kOperands.right == kScalarOperand;
  const KernelCall& call = context.call();
  const LayoutRecord& shape = call.view(kOperands.result);
  if constexpr (sizeof(T) == 4) {
    if (shape.elements < kWideBytes / sizeof(T) && call.blocks == 1 && kOperands.are_flat(call)) {
      const T constant = kHasConstant ? constant_of<T>(call, shape.layout.dtype) : T{};
      return DenseLoop<T, Operation, kHasConstant>::template run<16>(
          first_element<T>(context, kOperands.result), first_element<T>(context, kOperands.left),
          kHasConstant ? &constant : first_element<T>(context, kOperands.right), shape.elements);
    }
  }
  apply_to_views<T, Operation, kHasConstant>(context, kOperands);
}

// Orchestrations of tiny tasks pay this for each, so one 32-bit element takes no loop, and a few
// take no search for rows.
template <class Operation, Operands kOperands>
void elementwise(const KernelContext& context) {
  constexpr bool kHasConstant = kOperands.right == kScalarOperand;
  const LayoutRecord& shape = context.call().view(kOperands.result);
  const auto compute = [&]<class T>(T) {
    if (sizeof(T) != 4 || shape.elements != 1 || context.block_count() != 1) {
      return apply_to_many<T, Operation, kOperands>(context);
    }
    const T right = kHasConstant ? constant_of<T>(context.call(), shape.layout.dtype)
                                 : *first_element<T>(context, kOperands.right);
    *first_element<T>(context, kOperands.result) =
        combine<T, Operation>(*first_element<T>(context, kOperands.left), right);
  };
  if constexpr (kIsAssign<Operation>) {
    with_bits_type(shape.layout.dtype, compute);
  } else {
    with_number_type(shape.layout.dtype, compute);
  }
}

}  // namespace

void fill(const KernelContext& context) { elementwise<Assign, {0, 0, kScalarOperand}>(context); }

void copy(const KernelContext& context) { elementwise<Assign, {1, 1, 0}>(context); }

void add(const KernelContext& context) { elementwise<Add, {2, 0, 1}>(context); }

void mul(const KernelContext& context) { elementwise<Multiply, {2, 0, 1}>(context); }

void add_scalar(const KernelContext& context) { elementwise<Add, {1, 0, kScalarOperand}>(context); }

void accumulate(const KernelContext& context) { elementwise<Add, {0, 0, 1}>(context); }

}  // namespace lockstep::builtin
