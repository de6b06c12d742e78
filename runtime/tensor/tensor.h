#pragma once

#include <cstdint>
#include <optional>

#include "runtime/base/error.h"
#include "runtime/base/words.h"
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
      : layout_(layout),
        buffer_(buffer),
        build_(build),
        parameter_(parameter.value_or(kNoParameter)),
        offset_(offset) {}

  // Positions start, start + step, ... below `end` of one dimension.
  [[nodiscard, gnu::always_inline]] Tensor slice(std::uint32_t dim, std::int64_t start,
                                                 std::int64_t end, std::int64_t step = 1) const {
    const bool fits = !faulty() && dim < rank() && step >= 1 && start >= 0 && start <= end &&
                      end <= layout_.sizes[dim];
    return std::bit_cast<Tensor>(fits ? narrowed(dim, start, end, step)
                                      : Words::of(bad_slice(dim, start, end, step)));
  }

  // The box of this shape whose first corner is at `offsets`.
  [[nodiscard]] Tensor view(const Shape& shape, const Dims& offsets) const;
  // The view of the one element at these coordinates.
  [[nodiscard]] Tensor at(const Dims& coordinates) const;
  // One position of a dimension, which is dropped; a rank-1 tensor gives shape [1].
  [[nodiscard, gnu::always_inline]] Tensor select(std::uint32_t dim, std::int64_t index) const {
    const bool fits = !faulty() && dim < rank() && index >= 0 && index < layout_.sizes[dim];
    return std::bit_cast<Tensor>(fits ? picked(dim, index) : Words::of(bad_index(dim, index)));
  }
  [[nodiscard]] Tensor transpose(std::uint32_t first = 0, std::uint32_t second = 1) const;
  // Dimension d of the result is dimension order[d] of this.
  [[nodiscard]] Tensor permute(const Dims& order) const;
  // Needs a contiguous view with the same number of elements.
  [[nodiscard]] Tensor reshape(const Shape& shape) const;

  // A faulty tensor reports the dtype and shape that the failed operation was applied to. Its
  // strides mean nothing.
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
  [[nodiscard]] std::optional<std::uint8_t> parameter() const {
    return parameter_ == kNoParameter ? std::nullopt : std::optional(parameter_);
  }

  // For a view that was worked out once, on a tensor of no build and buffer 0: the same view of
  // `whole`, which has that tensor's layout, `distance` further on. Nothing is checked.
  [[nodiscard, gnu::always_inline]] Tensor placed_in(const Tensor& whole,
                                                     std::uint32_t distance) const {
    Words words = Words::of(*this);
    words.add(offsetof(Tensor, buffer_) / 4, static_cast<std::uint32_t>(whole.buffer_));
    words.add(offsetof(Tensor, build_) / 4, static_cast<std::uint32_t>(whole.build_));
    words.add(kOffsetWord, distance);
    return std::bit_cast<Tensor>(words);
  }
  // Whether the two are the same, but perhaps for where they start.
  [[nodiscard, gnu::always_inline]] bool is_like(const Tensor& other) const {
    static_assert(offsetof(Tensor, offset_) == 4 * kOffsetWord &&
                  std::has_unique_object_representations_v<Tensor>);
    return Words::of(*this).starts_like(Words::of(other));
  }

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

  static constexpr std::uint8_t kNoParameter = 0xFF;

  // The cause takes the place of the strides, which keeps a tensor to one cache line. A
  // faulty tensor keeps its first.
  [[nodiscard, gnu::cold]] Tensor with_fault(Fault fault, std::uint32_t dim = 0,
                                             std::int64_t first = 0, std::int64_t second = 0) const;
  [[nodiscard, gnu::cold]] Tensor bad_slice(std::uint32_t dim, std::int64_t start, std::int64_t end,
                                            std::int64_t step) const;
  [[nodiscard, gnu::cold]] Tensor bad_index(std::uint32_t dim, std::int64_t index) const;

  static constexpr std::uint32_t kSizesWord = offsetof(Layout, sizes) / 4;
  static constexpr std::uint32_t kStridesWord = offsetof(Layout, strides) / 4;
  static constexpr std::uint32_t kOffsetWord = 14;

  [[nodiscard, gnu::always_inline]] Words narrowed(std::uint32_t dim, std::int64_t start,
                                                   std::int64_t end, std::int64_t step) const {
    const std::int64_t span = end - start;
    const auto size =
        static_cast<std::uint32_t>(step == 1 || span == 0 ? span : (span - 1) / step + 1);
    const std::uint32_t stride = layout_.strides[dim];
    Words words = Words::of(*this);
    words.add(kSizesWord + dim, size - layout_.sizes[dim]);
    // Neither product wraps: each is then a distance between two positions of the buffer.
    words.add(kOffsetWord, size > 0 ? static_cast<std::uint32_t>(start) * stride : 0);
    if (step > 1 && size > 1)
      words.add(kStridesWord + dim, static_cast<std::uint32_t>(step - 1) * stride);
    return words;
  }

  [[nodiscard, gnu::always_inline]] Words picked(std::uint32_t dim, std::int64_t index) const {
    Words words = narrowed(dim, index, index + 1, 1);
    if (rank() == 1) return words;
    words.remove(kSizesWord + dim, kSizesWord + kMaxRank);
    words.remove(kStridesWord + dim, kStridesWord + kMaxRank);
    constexpr auto kOneRank = std::bit_cast<std::uint32_t>(std::array<std::uint8_t, 4>{0, 1, 0, 0});
    words.add(0, -kOneRank);
    return words;
  }

  Layout layout_{};
  BufferId buffer_{};
  BuildId build_{};
  std::uint8_t parameter_ = kNoParameter;
  Fault fault_ = Fault::kNone;
  [[maybe_unused]] std::uint16_t no_padding_ = 0;
  std::uint32_t offset_ = 0;
  [[maybe_unused]] std::uint32_t last_word_ = 0;
};

}  // namespace lockstep
