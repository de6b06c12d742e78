#pragma once

#include <vector>

#include "props/program/program.h"
#include "runtime/build/task_args.h"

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

  // `rank` is that of the view's tensor, or 0 if only a run knows it.
  Handle add(const View& view, std::size_t rank);

  [[nodiscard]] lockstep::Tensor apply(const Handle& view, const lockstep::Tensor& whole) const;

  // Adds that to `args`. The usual views are made in place.
  void add_to(TaskArgs& args, const Handle& view, const lockstep::Tensor& whole,
              Access access) const {
    if (view.first_op == view.end_op) {
      args.add(whole, access);
      return;
    }
    const Op& op = ops_[view.first_op];
    const bool is_usual = view.first_op + 1 == view.end_op && op.start >= 0 && op.stop >= 0;
    if (is_usual && op.kind == Op::Kind::kSelect) {
      args.add(whole.select(0, op.start), access);
    } else if (is_usual && op.kind == Op::Kind::kSlice) {
      args.add(whole.slice(0, op.start, op.stop, op.step), access);
    } else {
      args.add(apply(view, whole), access);
    }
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
};

}  // namespace lockstep::props
