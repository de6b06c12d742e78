#include "props/run/lowered_view.h"

#include <algorithm>

#include "props/run/host_tensors.h"
#include "runtime/base/memory.h"

namespace lockstep::props {

void LoweredViews::add_subscript(const Subscript& subscript, std::size_t rank) {
  // Too many slices are judged before any bound, by taking all of the last dimension named.
  if (subscript.slices.size() > std::max<std::size_t>(rank, 1)) {
    ops_.push_back({Op::Kind::kSliceToEnd, size32(subscript.slices) - 1});
  }
  std::uint32_t dim = 0;
  for (const Slice& slice : subscript.slices) {
    std::visit(
        Overloaded{
            [&](const Range& range) {
              ops_.push_back({range.stop ? Op::Kind::kSlice : Op::Kind::kSliceToEnd, dim++,
                              range.start.value_or(0), range.stop.value_or(0), range.step});
            },
            [&](const Index& index) { ops_.push_back({Op::Kind::kSelect, dim, index.position}); }},
        slice);
  }
}

LoweredViews::Handle LoweredViews::add(const View& view, std::size_t rank) {
  const std::uint32_t first = size32(ops_);
  const auto add_with_dims = [this](Op::Kind kind, const std::vector<std::uint32_t>& values) {
    ops_.push_back({kind, size32(dims_)});
    dims_.push_back(to_dims(values));
  };
  for (const ViewOp& op : view.ops) {
    std::visit(
        Overloaded{
            [&](const Subscript& subscript) { add_subscript(subscript, rank); },
            [&](const Transpose&) { ops_.push_back({Op::Kind::kReverse}); },
            [&](const Permute& permute) { add_with_dims(Op::Kind::kPermute, permute.axes); },
            [&](const Reshape& reshape) { add_with_dims(Op::Kind::kReshape, reshape.shape); }},
        op);
    rank = 0;
  }
  return {view.tensor, first, size32(ops_)};
}

inline lockstep::Tensor LoweredViews::apply(const Op& op, const lockstep::Tensor& tensor) const {
  const std::int64_t size = tensor.size(op.operand);
  // A bound before the start stays as the user wrote it, for the message.
  const auto from_start = [size](std::int64_t bound) {
    return bound < 0 && bound >= -size ? bound + size : bound;
  };
  switch (op.kind) {
    case Op::Kind::kSlice:
      return tensor.slice(op.operand, from_start(op.start), from_start(op.stop), op.step);
    case Op::Kind::kSliceToEnd:
      return tensor.slice(op.operand, from_start(op.start), size, op.step);
    case Op::Kind::kSelect: return tensor.select(op.operand, from_start(op.start));
    case Op::Kind::kPermute: return tensor.permute(dims_[op.operand]);
    case Op::Kind::kReshape: return tensor.reshape(dims_[op.operand]);
    case Op::Kind::kReverse: break;
  }
  lockstep::Tensor reversed = tensor;
  for (std::uint32_t dim = 0; dim < tensor.rank() / 2; ++dim) {
    reversed = reversed.transpose(dim, tensor.rank() - 1 - dim);
  }
  return reversed;
}

lockstep::Tensor LoweredViews::apply(const Handle& view, const lockstep::Tensor& whole) const {
  if (view.first_op == view.end_op) return whole;
  lockstep::Tensor tensor = apply(ops_[view.first_op], whole);
  for (std::uint32_t op = view.first_op + 1; op < view.end_op; ++op)
    tensor = apply(ops_[op], tensor);
  return tensor;
}

std::optional<LoweredViews::Fixed> LoweredViews::fix(const Handle& view, const Tensor& tensor) {
  // Layouts that repeat mostly do so soon.
  constexpr std::size_t kLookBack = 16;
  const std::optional<Layout> dense = Layout::dense(tensor.dtype, to_dims(tensor.shape));
  if (!dense) return std::nullopt;
  const lockstep::Tensor fixed = apply(view, lockstep::Tensor({}, {}, *dense));
  if (fixed.faulty()) return std::nullopt;
  const auto recent =
      patterns_.end() - static_cast<std::ptrdiff_t>(std::min(patterns_.size(), kLookBack));
  const auto found =
      std::ranges::find(recent, patterns_.end(), fixed.layout(), &lockstep::Tensor::layout);
  const auto index = static_cast<std::uint32_t>(found - patterns_.begin());
  if (found == patterns_.end()) patterns_.emplace_back(BuildId{}, BufferId{}, fixed.layout());
  return Fixed{view.tensor, index, fixed.offset()};
}

}  // namespace lockstep::props
