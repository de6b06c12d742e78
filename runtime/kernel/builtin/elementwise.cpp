#include <algorithm>
#include <cstring>
#include <functional>

#include "runtime/kernel/builtin/kernels.h"
#include "runtime/kernel/builtin/numbers.h"

namespace lockstep::builtin {
namespace {

// Every elementwise kernel is result = operation(left, right), one row at a time.
struct Operand {
  std::byte* first;
  // Null for a constant.
  const LayoutRecord* view;
};
struct Row {
  std::byte* first;
  std::size_t stride;
};
using RowFunction = void (*)(Row result, Row left, Row right, std::size_t count);

Operand tensor(const KernelContext& context, std::size_t arg, Access access) {
  return {context.address(arg, access), &context.call().view(arg)};
}

void for_each_strided_row(Share share, const std::array<Operand, 3>& operands, RowFunction apply) {
  const Layout& shape = operands[0].view->layout;
  const std::uint32_t inner = shape.rank - 1;
  const std::size_t bytes = element_bytes(shape.dtype);
  for (std::uint64_t position = share.begin; position < share.end;) {
    const auto row = [&](const Operand& operand) -> Row {
      if (operand.view == nullptr) return {operand.first, 0};
      const Layout& layout = operand.view->layout;
      return {operand.first + layout.offset_of(position) * bytes, layout.strides[inner]};
    };
    const std::uint64_t count =
        std::min(shape.sizes[inner] - position % shape.sizes[inner], share.end - position);
    apply(row(operands[0]), row(operands[1]), row(operands[2]), count);
    position += count;
  }
}

template <class T, class Operation>
void apply_to_row(Row result, Row left, Row right, std::size_t count) {
  T* out = records_at<T>(result.first);
  const T* a = records_at<T>(left.first);
  const T* b = records_at<T>(right.first);
  const auto apply = [](T x, T y) { return narrow<T>(Operation{}(widen(x), widen(y))); };
  // The first three loops are the last one, in the forms that compilers vectorise.
  const bool dense = count > 1 && result.stride == 1 && left.stride == 1;
  if (dense && right.stride == 0) {
    const T constant = *b;
    for (std::size_t i = 0; i < count; ++i) out[i] = apply(a[i], constant);
  } else if (dense && right.stride == 1 && out == a) {
    for (std::size_t i = 0; i < count; ++i) out[i] = apply(out[i], b[i]);
  } else if (dense && right.stride == 1) {
    for (std::size_t i = 0; i < count; ++i) out[i] = apply(a[i], b[i]);
  } else {
    for (std::size_t i = 0; i < count; ++i) {
      out[i * result.stride] = apply(a[i * left.stride], b[i * right.stride]);
    }
  }
}

template <class T, class Operation>
void apply_to_views(const KernelContext& context, Operand result, Operand left, Operand right) {
  const Share share = share_of(context, result.view->elements);
  const auto flat = [](Operand operand) {
    return operand.view == nullptr || operand.view->contiguous != 0;
  };
  if (!flat(result) || !flat(left) || !flat(right)) {
    for_each_strided_row(share, {result, left, right}, apply_to_row<T, Operation>);
    return;
  }
  const auto row = [&](Operand operand) -> Row {
    if (operand.view == nullptr) return {operand.first, 0};
    return {operand.first + share.begin * sizeof(T), 1};
  };
  apply_to_row<T, Operation>(row(result), row(left), row(right), share.end - share.begin);
}

template <class Operation>
void compute(const KernelContext& context, Operand result, Operand left, Operand right) {
  with_number_type(result.view->layout.dtype,
                   [&]<class T>(T) { apply_to_views<T, Operation>(context, result, left, right); });
}

struct TakeRight {
  template <class T>
  T operator()(T /*left*/, T right) const {
    return right;
  }
};

// Moves bits, so that every dtype and every NaN survives.
void assign(const KernelContext& context, Operand result, Operand source) {
  with_bits_type(result.view->layout.dtype, [&]<class T>(T) {
    apply_to_views<T, TakeRight>(context, result, result, source);
  });
}

// The task's scalar as an element of its tensors' dtype.
class Constant {
 public:
  explicit Constant(const KernelCall& call) {
    const std::uint64_t bits =
        encode_element(call.scalars[0].value(), call.view(0).layout.dtype).value_or(0);
    std::memcpy(bytes_.data(), &bits, sizeof(bits));
  }
  Operand operand() { return {bytes_.data(), nullptr}; }

 private:
  alignas(std::uint64_t) std::array<std::byte, sizeof(std::uint64_t)> bytes_{};
};

template <class Operation>
void combine_two_inputs(const KernelContext& context) {
  compute<Operation>(context, tensor(context, 2, Access::kWrite), tensor(context, 0, Access::kRead),
                     tensor(context, 1, Access::kRead));
}

}  // namespace

void fill(const KernelContext& context) {
  Constant value(context.call());
  assign(context, tensor(context, 0, Access::kWrite), value.operand());
}

void copy(const KernelContext& context) {
  assign(context, tensor(context, 1, Access::kWrite), tensor(context, 0, Access::kRead));
}

void add(const KernelContext& context) { combine_two_inputs<std::plus<>>(context); }

void mul(const KernelContext& context) { combine_two_inputs<std::multiplies<>>(context); }

void add_scalar(const KernelContext& context) {
  Constant value(context.call());
  compute<std::plus<>>(context, tensor(context, 1, Access::kWrite),
                       tensor(context, 0, Access::kRead), value.operand());
}

void accumulate(const KernelContext& context) {
  const Operand sum = tensor(context, 0, Access::kReadWrite);
  compute<std::plus<>>(context, sum, sum, tensor(context, 1, Access::kRead));
}

}  // namespace lockstep::builtin
