// A valid program under construction, with what the generator must know to keep it valid. A graph
// is drafted like a program, whose in, out and inout tensors then become its parameters.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "props/generate/choices.h"
#include "props/program/program.h"
#include "props/reference/expansion.h"
#include "props/reference/memory.h"

namespace lockstep::props {

// Each program turns some of these off and favours a few, so that programs differ in kind.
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
  kReductions,
  kAsyncCopies,
  kAwaits,
  kRolls,
  kSyncStart,
  kQueries,
  kPredicates,
  kDummies,
  kAllocations,
  kElements,
  kLooseness,
  kGraphs,
  kEarlyDispatch,
  kLateElements,
  kCount,
};

// Tensors with more elements than this are chosen less often, and start as one value.
inline constexpr std::uint64_t kSmallTensorElements = 300;

struct Argument {
  View view;
  Selection selection;
};

// A graph is valid for arguments like these that share no element, and perhaps for others.
struct Contract {
  struct Parameter {
    DType dtype;
    Shape shape;
    Direction direction;
  };

  std::string graph;
  std::vector<Parameter> params;
  std::vector<DType> scalars;  // The dtype that must hold each.
  std::size_t tasks = 0;
};

// The graphs of one program, which its drafts share.
struct Library {
  Graphs graphs;
  std::vector<Contract> contracts;  // Of the graphs that any draft may call again.

  // Returns its name. Every program uses the same few.
  std::string add(Body graph);
};

class Draft {
 public:
  // Decides the features and the main dtype. `choices` must outlive the draft.
  explicit Draft(Choices& choices);
  // For a graph that this draft will call, with the same features.
  [[nodiscard]] Draft start_graph() const;
  // 0 for the top level.
  [[nodiscard]] std::size_t call_depth() const { return call_depth_; }
  [[nodiscard]] Library& library() const { return *library_; }
  [[nodiscard]] const Body& body() const { return body_; }

  [[nodiscard]] Choices& choices() const { return choices_; }
  [[nodiscard]] bool has(Feature feature) const { return features_[std::to_underlying(feature)]; }
  void turn_off(Feature feature) { features_[std::to_underlying(feature)] = false; }
  [[nodiscard]] bool sometimes(Feature feature, std::uint32_t percent) const {
    return has(feature) && choices_.percent(percent);
  }
  [[nodiscard]] std::uint32_t weight(Feature feature, std::uint32_t when_on) const {
    if (!has(feature)) return 0;
    return favoured_[std::to_underlying(feature)] ? kFavour * when_on : when_on;
  }

  // Mostly the main one, since only tensors of one dtype can meet in a task.
  [[nodiscard]] DType some_dtype() const;
  [[nodiscard]] DType some_arithmetic_dtype() const;
  [[nodiscard]] Scalar some_scalar(DType dtype) const;
  // A scalar of the graph, old or new, that `dtype` holds.
  [[nodiscard]] ScalarIndex some_graph_scalar(DType dtype);

  // A temp joins the innermost open scope, perhaps through an allocation task, and the rest the
  // root. References to tensors end here.
  TensorIndex declare(DType dtype, Shape shape, Direction direction);
  // A writable tensor that starts with this value in every call. It is not among live_tensors()
  // until it is shared, so that no other task touches it.
  TensorIndex declare_private(DType dtype, Shape shape, Scalar fill);
  void share(TensorIndex index) { live_.push_back(index); }
  // Makes an out tensor an inout one, which keeps the program valid.
  void stage(TensorIndex index);
  [[nodiscard]] const Tensor& tensor(TensorIndex index) const { return body_.tensor(index); }
  [[nodiscard]] DType dtype_of(const Argument& arg) const { return tensor(arg.view.tensor).dtype; }
  [[nodiscard]] const std::vector<TensorIndex>& live_tensors() const { return live_; }
  // An entry for each element. Only `initialised` is kept up without Feature::kElements.
  [[nodiscard]] const std::vector<History>& history(TensorIndex index) const {
    return history_[std::to_underlying(index)];
  }

  [[nodiscard]] Argument resolve(View view) const;
  [[nodiscard]] bool can_read(const Argument& arg) const;
  [[nodiscard]] bool can_write(TensorIndex index) const {
    return tensor(index).direction != Direction::kIn;
  }
  // One of the views that recent tasks used, unless its scope has closed.
  [[nodiscard]] std::optional<View> recent_view() const;

  // Appends a valid task, perhaps giving it a name and `after` edges. It initialises `target`, if
  // that is not null, and nothing else.
  void submit(Step task, const Argument* target);
  // The same for a task that does what `expansion` says.
  void submit(Step task, const Expansion& expansion);
  // Appends an allocation task for these temps, which start with contents.
  std::vector<TensorIndex> allocate_together(DType dtype, const Shape& shape, std::uint32_t count);
  void set_element(const Argument& element, Value value);
  // Graph nodes included.
  [[nodiscard]] std::size_t task_count() const { return task_count_; }

  void open_scope();
  void close_scope();
  [[nodiscard]] std::size_t scope_depth() const { return open_.size() - 1; }

  // For both, every scope must have been closed. The second adds the graph to the library.
  [[nodiscard]] Program finish() &&;
  [[nodiscard]] Contract finish_graph() &&;

 private:
  static constexpr std::uint32_t kFavour = 8;

  Draft(Choices& choices, std::shared_ptr<Library> library);

  void give_contents(Tensor& tensor) const;
  TensorIndex add_tensor(Tensor tensor, bool initialised);
  void record(const Expansion& expansion);
  void append(Step step);

  Choices& choices_;
  std::shared_ptr<Library> library_;
  std::bitset<std::to_underlying(Feature::kCount)> features_;
  std::bitset<std::to_underlying(Feature::kCount)> favoured_;
  DType main_dtype_ = DType::kF32;
  std::size_t call_depth_ = 0;
  Body body_;
  std::vector<DType> scalar_dtypes_;
  std::vector<Scope> open_;                           // The root first.
  std::vector<std::vector<TensorIndex>> open_temps_;  // By open scope, however they were declared.
  std::vector<TensorIndex> live_;
  std::vector<std::vector<History>> history_;
  std::vector<View> remembered_;
  std::uint32_t task_names_ = 0;
  std::size_t task_count_ = 0;
};

}  // namespace lockstep::props
