#pragma once

#include <optional>
#include <vector>

#include "props/program/program.h"
#include "runtime/tensor/tensor.h"

namespace lockstep::props {

// Views as flat lists of the runtime's view operations. Only the runtime's own arithmetic and
// bounds checks ever work them out.
class LoweredViews {
 public:
  struct Handle {
    TensorIndex tensor;
    std::uint32_t first_op;
    std::uint32_t end_op;
  };

  struct Fixed {
    TensorIndex tensor;
    std::uint32_t pattern;
    std::uint32_t offset;
  };

  // `rank` is that of the view's tensor, or 0 if only a run knows it. Knowing it saves an op.
  Handle add(const View& view, std::size_t rank);

  [[nodiscard]] lockstep::Tensor apply(const Handle& view, const lockstep::Tensor& whole) const;

  // The view of `tensor`, which is not a parameter, worked out now. Empty if the runtime refuses
  // it.
  [[nodiscard]] std::optional<Fixed> fix(const Handle& view, const Tensor& tensor);
  [[nodiscard]] lockstep::Tensor apply(const Fixed& view, const lockstep::Tensor& whole) const {
    return patterns_[view.pattern].placed_in(whole, view.offset);
  }

 private:
  struct Op {
    enum class Kind : std::uint8_t { kSlice, kSliceToEnd, kSelect, kReverse, kPermute, kReshape };
    Kind kind;
    // A dimension, or an index into `dims_`.
    std::uint32_t operand = 0;
    std::int64_t start = 0;
    std::int64_t stop = 0;
    std::int64_t step = 1;
  };

  void add_subscript(const Subscript& subscript, std::size_t rank);
  [[nodiscard]] lockstep::Tensor apply(const Op& op, const lockstep::Tensor& tensor) const;

  std::vector<Op> ops_;
  std::vector<Dims> dims_;
  // At offset 0.
  std::vector<lockstep::Tensor> patterns_;
};

}  // namespace lockstep::props
