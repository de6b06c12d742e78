#pragma once

#include <vector>

#include "props/program/program.h"
#include "runtime/tensor/tensor.h"

namespace lockstep::props {

// Views as flat lists of the runtime's view operations. Nothing is computed ahead of time: every
// run goes through the runtime's own arithmetic and bounds checks.
class LoweredViews {
 public:
  struct Handle {
    TensorIndex tensor;
    std::uint32_t first_op;
    std::uint32_t end_op;
  };

  Handle add(const View& view);

  [[nodiscard]] lockstep::Tensor apply(const Handle& view, const lockstep::Tensor& whole) const;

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

  void add_subscript(const Subscript& subscript);
  [[nodiscard]] lockstep::Tensor apply(const Op& op, const lockstep::Tensor& tensor) const;

  std::vector<Op> ops_;
  std::vector<Dims> dims_;
};

}  // namespace lockstep::props
