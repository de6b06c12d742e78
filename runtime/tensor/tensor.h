#pragma once

#include <cstdint>

#include "runtime/base/error.h"
#include "runtime/tensor/layout.h"

namespace lockstep {

// A buffer of one build: a run argument or a temporary.
enum class BufferId : std::uint32_t {};
// Tells one build's tensors from another's. Zero belongs to no build.
enum class BuildId : std::uint32_t {};

// A view of a buffer, as an orchestration names it. It is a plain value that owns nothing and means
// something only in the orchestration that it came from.
//
// View operations never copy and never fail on the spot: a bad one gives a faulty tensor, which
// later operations pass on and which is refused, with the cause, when a task uses it.
class Tensor {
 public:
  Tensor() = default;
  Tensor(BuildId build, BufferId buffer, const Layout& layout)
      : layout_(layout), buffer_(buffer), build_(build) {}
  // With `parameter`, a graph body's view of that boundary tensor.
  Tensor(BuildId build, BufferId buffer, const Layout& layout, std::uint32_t offset,
         std::optional<std::uint8_t> parameter = std::nullopt)
      : layout_(layout), buffer_(buffer), offset_(offset), build_(build), parameter_(parameter) {}

  // Positions start, start + step, ... below `end` of one dimension.
  [[nodiscard]] Tensor slice(std::uint32_t dim, std::int64_t start, std::int64_t end,
                             std::int64_t step = 1) const {
    if (faulty()) return *this;
    if (dim >= layout_.rank) return with_fault(Fault::kNoSuchDimension, dim);
    if (step < 1) return with_fault(Fault::kBadStep, dim, step);
    if (start < 0 || start > end || end > layout_.sizes[dim]) {
      return with_fault(Fault::kSliceOutOfBounds, dim, start, end);
    }
    Tensor sliced = *this;
    const std::int64_t span = end - start;
    const std::int64_t size = step == 1 || span == 0 ? span : (span - 1) / step + 1;
    sliced.layout_.sizes[dim] = static_cast<std::uint32_t>(size);
    // Neither product wraps: each is then a distance between two positions of the buffer.
    if (size > 0) sliced.offset_ += static_cast<std::uint32_t>(start) * layout_.strides[dim];
    if (size > 1) sliced.layout_.strides[dim] *= static_cast<std::uint32_t>(step);
    return sliced;
  }

  // The box of this shape whose first corner is at `offsets`.
  [[nodiscard]] Tensor view(const Shape& shape, const Dims& offsets) const;
  // The view of the one element at these coordinates.
  [[nodiscard]] Tensor at(const Dims& coordinates) const;
  // One position of a dimension, which is dropped; a rank-1 tensor gives shape [1].
  [[nodiscard]] Tensor select(std::uint32_t dim, std::int64_t index) const;
  [[nodiscard]] Tensor transpose(std::uint32_t first = 0, std::uint32_t second = 1) const;
  // Dimension d of the result is dimension order[d] of this.
  [[nodiscard]] Tensor permute(const Dims& order) const;
  // Needs a contiguous view with the same number of elements.
  [[nodiscard]] Tensor reshape(const Shape& shape) const;

  // A faulty tensor reports the layout that the failed operation was applied to.
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] DType dtype() const { return layout_.dtype; }
  [[nodiscard]] std::uint32_t rank() const { return layout_.rank; }
  [[nodiscard]] Shape shape() const { return layout_.shape(); }
  // In all.
  [[nodiscard]] std::uint32_t size() const { return layout_.elements(); }
  // 0 for a dimension that the tensor lacks.
  [[nodiscard]] std::uint32_t size(std::uint32_t dim) const {
    return dim < kMaxRank ? layout_.sizes[dim] : 0;
  }
  // The rest are the builder's. In a graph body they describe the recording, not the call.
  [[nodiscard]] std::uint32_t offset() const { return offset_; }
  [[nodiscard]] BufferId buffer() const { return buffer_; }
  [[nodiscard]] BuildId build() const { return build_; }
  [[nodiscard]] std::optional<std::uint8_t> parameter() const { return parameter_; }

  [[nodiscard]] bool faulty() const { return fault_ != Fault::kNone; }
  // The first failed operation, with its remedy.
  [[nodiscard]] Status status() const;

 private:
  enum class Fault : std::uint8_t {
    kNone,
    kSliceOutOfBounds,
    kIndexOutOfBounds,
    kNoSuchDimension,
    kBadStep,
    kBadBox,
    kBadPermutation,
    kReshapeOfStrided,
    kReshapeToOtherCount,
  };

  [[nodiscard]] Tensor with_fault(Fault fault, std::uint32_t dim = 0, std::int64_t first = 0,
                                  std::int64_t second = 0) const {
    Tensor failed = *this;
    failed.fault_ = fault;
    failed.fault_dim_ = dim;
    failed.fault_operands_ = {first, second};
    return failed;
  }

  Layout layout_{};
  BufferId buffer_{};
  std::uint32_t offset_ = 0;
  BuildId build_{};
  std::optional<std::uint8_t> parameter_;
  Fault fault_ = Fault::kNone;
  std::uint32_t fault_dim_ = 0;
  std::array<std::int64_t, 2> fault_operands_{};
};

}  // namespace lockstep
