// A valid program under construction, with what the generator must know to keep it valid.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "props/generate/choices.h"
#include "props/program/program.h"
#include "props/reference/selection.h"

namespace lockstep::props {

// Each program turns some of these off, so that the rest get a larger share of it.
enum class Feature : std::uint8_t {
  kSteps,
  kIndices,
  kNegativeBounds,
  kEmptyViews,
  kTransposes,
  kReshapes,
  kHighRanks,
  kRepeatedViews,
  kOtherDTypes,
  kRoughValues,
  kFills,
  kProducts,
  kMatmuls,
  kStamps,
  kBlocks,
  kSecondLane,
  kOuts,
  kTemps,
  kScopes,
  kAfterEdges,
  kTilings,
  kInterleavings,
  kFans,
  kCount,
};

// Tensors with more elements than this are chosen less often, and start as one value.
inline constexpr std::uint64_t kSmallTensorElements = 300;

struct Argument {
  View view;
  Selection selection;
};

class Draft {
 public:
  // Decides the features and the main dtype. `choices` must outlive the draft.
  explicit Draft(Choices& choices);

  [[nodiscard]] Choices& choices() const { return choices_; }
  [[nodiscard]] bool has(Feature feature) const { return features_[std::to_underlying(feature)]; }
  [[nodiscard]] bool sometimes(Feature feature, std::uint32_t percent) const {
    return has(feature) && choices_.percent(percent);
  }
  [[nodiscard]] std::uint32_t weight(Feature feature, std::uint32_t when_on) const {
    return has(feature) ? when_on : 0;
  }

  // Mostly the main one, since only tensors of one dtype can meet in a task.
  [[nodiscard]] DType some_dtype() const;
  [[nodiscard]] DType some_arithmetic_dtype() const;
  [[nodiscard]] Scalar some_scalar(DType dtype) const;

  // A temp joins the innermost open scope, and the rest the root. References to tensors end here.
  TensorIndex declare(DType dtype, Shape shape, Direction direction);
  // Makes an out tensor an inout one, which keeps the program valid.
  void stage(TensorIndex index);
  [[nodiscard]] const Tensor& tensor(TensorIndex index) const { return program_.tensor(index); }
  [[nodiscard]] DType dtype_of(const Argument& arg) const { return tensor(arg.view.tensor).dtype; }
  [[nodiscard]] const std::vector<TensorIndex>& live_tensors() const { return live_; }
  // A flag for each element.
  [[nodiscard]] const std::vector<std::uint8_t>& written(TensorIndex index) const {
    return written_[std::to_underlying(index)];
  }

  [[nodiscard]] Argument resolve(View view) const;
  [[nodiscard]] bool can_read(const Argument& arg) const;
  [[nodiscard]] bool can_write(TensorIndex index) const {
    return tensor(index).direction != Direction::kIn;
  }
  // One of the views that recent tasks used, unless its scope has closed.
  [[nodiscard]] std::optional<View> recent_view() const;

  // Appends a valid task that writes `target`, perhaps giving it a name and `after` edges.
  void submit(KernelTask task, const Argument& target);
  [[nodiscard]] std::size_t task_count() const { return task_count_; }

  void open_scope() { open_.emplace_back(); }
  void close_scope();
  [[nodiscard]] std::size_t scope_depth() const { return open_.size() - 1; }

  // Every scope must have been closed.
  [[nodiscard]] Program finish() &&;

 private:
  void give_contents(Tensor& tensor) const;

  Choices& choices_;
  std::bitset<std::to_underlying(Feature::kCount)> features_;
  DType main_dtype_ = DType::kF32;
  Program program_;
  std::vector<Scope> open_;  // The root first.
  std::vector<TensorIndex> live_;
  std::vector<std::vector<std::uint8_t>> written_;
  std::vector<View> remembered_;
  std::uint32_t task_names_ = 0;
  std::size_t task_count_ = 0;
};

}  // namespace lockstep::props
