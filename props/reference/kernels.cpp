#include "props/reference/kernels.h"

#include <bit>
#include <cstring>

#include "props/program/signature.h"

namespace lockstep::props {
namespace {

// The widths are spelled out because a copy of constant size is one instruction.
template <class Copy>
void with_width(DType dtype, Copy copy) {
  switch (element_bytes(dtype)) {
    case 1: return copy(1);
    case 2: return copy(2);
    case 4: return copy(4);
    default: return copy(8);
  }
}

std::uint64_t load(const Operand& operand, std::size_t position) {
  std::uint64_t bits = 0;
  with_width(operand.dtype, [&](std::size_t width) {
    std::memcpy(&bits, &(*operand.buffer)[operand.view.elements[position] * width], width);
  });
  return bits;
}

void store(const Operand& operand, std::size_t position, std::uint64_t bits) {
  with_width(operand.dtype, [&](std::size_t width) {
    std::memcpy(&(*operand.buffer)[operand.view.elements[position] * width], &bits, width);
  });
}

// The low bytes of a 64-bit sum or product are the wrapped result for every integer dtype. Dtypes
// without arithmetic are only filled and copied.
struct Integers {
  using Number = std::uint64_t;
  static Number decode(std::uint64_t bits, DType /*dtype*/) { return bits; }
  static std::uint64_t encode(Number number, DType /*dtype*/) { return number; }
};

struct Floats {
  using Number = float;
  static Number decode(std::uint64_t bits, DType dtype) {
    if (dtype == DType::kF16) return Half{static_cast<std::uint16_t>(bits)}.to_float();
    if (dtype == DType::kBf16) return BFloat16{static_cast<std::uint16_t>(bits)}.to_float();
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  }
  static std::uint64_t encode(Number number, DType dtype) {
    if (dtype == DType::kF16) return Half::from(number).bits;
    if (dtype == DType::kBf16) return BFloat16::from(number).bits;
    return std::bit_cast<std::uint32_t>(number);
  }
};

template <class Arithmetic>
class Execution {
 public:
  Execution(const KernelTask& task, std::span<const Operand> operands)
      : task_(task), args_(operands), dtype_(operands[0].dtype) {}

  void run() const {
    const std::size_t count = args_[0].view.elements.size();
    switch (signature_of(task_)->kernel) {
      case Kernel::kFill: {
        const std::uint64_t bits = scalar_bits();
        for (std::size_t i = 0; i < count; ++i) store(args_[0], i, bits);
        return;
      }
      case Kernel::kCopy:
        for (std::size_t i = 0; i < count; ++i) store(args_[1], i, load(args_[0], i));
        return;
      case Kernel::kAdd:
        for (std::size_t i = 0; i < count; ++i) set(2, i, get(0, i) + get(1, i));
        return;
      case Kernel::kMul:
        for (std::size_t i = 0; i < count; ++i) set(2, i, get(0, i) * get(1, i));
        return;
      case Kernel::kAddScalar: {
        const Number addend = Arithmetic::decode(scalar_bits(), dtype_);
        for (std::size_t i = 0; i < count; ++i) set(1, i, get(0, i) + addend);
        return;
      }
      case Kernel::kAccumulate:
        for (std::size_t i = 0; i < count; ++i) set(0, i, get(0, i) + get(1, i));
        return;
      case Kernel::kMatmul: return matmul();
      case Kernel::kStamp: return stamp();
    }
  }

 private:
  using Number = Arithmetic::Number;

  [[nodiscard]] Number get(std::size_t arg, std::size_t position) const {
    return Arithmetic::decode(load(args_[arg], position), dtype_);
  }

  void set(std::size_t arg, std::size_t position, Number number) const {
    store(args_[arg], position, Arithmetic::encode(number, dtype_));
  }

  [[nodiscard]] std::uint64_t scalar_bits() const {
    return encode_element(task_.scalars[0], dtype_).value_or(0);
  }

  void matmul() const {
    const std::size_t depth = args_[0].view.shape[1];
    const std::size_t columns = args_[1].view.shape[1];
    for (std::size_t position = 0; position < args_[2].view.elements.size(); ++position) {
      const std::size_t row = position / columns;
      const std::size_t column = position % columns;
      Number sum = 0;
      for (std::size_t k = 0; k < depth; ++k) {
        sum += get(0, row * depth + k) * get(1, k * columns + column);
      }
      set(2, position, sum);
    }
  }

  void stamp() const {
    const std::uint64_t base = task_.scalars[0].template to_integer<std::uint64_t>().value_or(0);
    for (const Lane lane : kLanes) {
      if (task_.kernel_on(lane).empty()) continue;
      for (std::int64_t block = 0; block < task_.blocks; ++block) {
        set(0, stamp_position(base, block, lane), static_cast<Number>(block));
      }
    }
  }

  const KernelTask& task_;
  std::span<const Operand> args_;
  DType dtype_;
};

}  // namespace

void execute(const KernelTask& task, std::span<const Operand> operands) {
  if (kind_of(operands[0].dtype) == NumberKind::kFloat) {
    Execution<Floats>(task, operands).run();
  } else {
    Execution<Integers>(task, operands).run();
  }
}

}  // namespace lockstep::props
