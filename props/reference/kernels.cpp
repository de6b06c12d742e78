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

// An argument and its whole buffer.
struct Operand {
  const Place* place;
  std::byte* buffer;
};

std::uint64_t load(const Operand& operand, std::size_t position) {
  std::uint64_t bits = 0;
  with_width(operand.place->dtype, [&](std::size_t width) {
    std::memcpy(&bits, operand.buffer + operand.place->view.elements[position] * width, width);
  });
  return bits;
}

void store(const Operand& operand, std::size_t position, std::uint64_t bits) {
  with_width(operand.place->dtype, [&](std::size_t width) {
    std::memcpy(operand.buffer + operand.place->view.elements[position] * width, &bits, width);
  });
}

// The low bytes of a 64-bit sum or product are the wrapped result for every integer dtype. Dtypes
// without arithmetic are only moved.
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
  Execution(const Launch& launch, Memory& memory) : launch_(launch), dtype_(launch.args[0].dtype) {
    for (std::size_t arg = 0; arg < launch.args.size(); ++arg) {
      args_[arg] = {&launch.args[arg], memory[launch.args[arg].buffer].bytes.data()};
    }
  }

  void run() const {
    const std::size_t count = launch_.args[0].view.elements.size();
    switch (launch_.kernel()) {
      case Kernel::kFill: {
        const std::uint64_t bits = scalar_bits();
        for (std::size_t i = 0; i < count; ++i) store(args_[0], i, bits);
        return;
      }
      case Kernel::kCopy:
      case Kernel::kCopyAsync:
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
      case Kernel::kReduceAdd:
        for (std::size_t i = 0; i < count; ++i) set(0, i, get(0, i) + get(1, i));
        return;
      case Kernel::kMatmul: return matmul();
      case Kernel::kStamp: return stamp();
      case Kernel::kRoll: return roll(count);
      case Kernel::kAwait: return;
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
    return encode_element(launch_.scalars[0], dtype_).value_or(0);
  }

  void matmul() const {
    const std::size_t depth = launch_.args[0].view.shape[1];
    const std::size_t columns = launch_.args[1].view.shape[1];
    for (std::size_t position = 0; position < launch_.args[2].view.elements.size(); ++position) {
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
    for_each_stamp(launch_, [&](std::uint64_t position, std::int64_t block) {
      set(0, position, static_cast<Number>(block));
    });
  }

  void roll(std::size_t count) const {
    if (count == 0) return;
    const std::uint64_t first = load(args_[0], 0);
    for (std::size_t i = 0; i + 1 < count; ++i) store(args_[0], i, load(args_[0], i + 1));
    store(args_[0], count - 1, first);
  }

  const Launch& launch_;
  std::array<Operand, 3> args_{};
  DType dtype_;
};

}  // namespace

void execute(const Launch& launch, Memory& memory) {
  if (kind_of(launch.args[0].dtype) == NumberKind::kFloat) {
    Execution<Floats>(launch, memory).run();
  } else {
    Execution<Integers>(launch, memory).run();
  }
}

}  // namespace lockstep::props
