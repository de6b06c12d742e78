// A program as a plain value: what a program file says, before anyone has judged it.
//
// A Program may be wrong in every way that running one detects: a view out of bounds, an unknown
// kernel, a temporary used after its scope. It is always well formed, which the reader, the
// generator and the shrinker guarantee and everything else may assume:
//  - each tensor is declared by exactly one scope or allocation task of its body, before any view
//    of it;
//  - the table of tensors is in order of declaration;
//  - shapes, contents and nesting are within limits.h, and contents suit their dtype and shape;
//  - each name in `after` is an earlier task's in the same body, each position in `no_dep` is an
//    argument's, and each graph and graph scalar that is named exists;
//  - a graph has only temps, and neither reads nor sets an element.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "runtime/tensor/direction.h"
#include "runtime/tensor/dtype.h"
#include "runtime/tensor/scalar.h"

namespace lockstep::props {

// A position among a body's parameters, followed by its tensors.
enum class TensorIndex : std::uint32_t {};
// A position among a body's tasks of all kinds, in submission order.
enum class TaskIndex : std::uint32_t {};

using Shape = std::vector<std::uint32_t>;
using Bytes = std::vector<std::byte>;

// Far faster than ==, which compares std::byte one by one.
[[nodiscard]] inline bool same_bytes(std::span<const std::byte> first,
                                     std::span<const std::byte> second) {
  return first.size() == second.size() &&
         (first.empty() || std::memcmp(first.data(), second.data(), first.size()) == 0);
}

// Every element has this value, which encode_element accepts.
struct Fill {
  Scalar value;
  friend bool operator==(const Fill&, const Fill&) = default;
};

// Nothing, one value, or every element in row-major order. In and inout tensors always have
// contents, a temp has at most a Fill, and an out tensor's contents are never staged.
using Contents = std::variant<std::monostate, Fill, Bytes>;

struct Tensor {
  std::string name;
  DType dtype = DType::kF32;
  Shape shape;
  Direction direction = Direction::kTemp;
  Contents contents;
  friend bool operator==(const Tensor&, const Tensor&) = default;
};

// `start:stop:step`. A negative bound counts from the end, and the step is positive.
struct Range {
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::int64_t step = 1;
  friend bool operator==(const Range&, const Range&) = default;
};

// Picks one position and drops the dimension. A negative position counts from the end.
struct Index {
  std::int64_t position = 0;
  friend bool operator==(const Index&, const Index&) = default;
};

using Slice = std::variant<Range, Index>;

// `[slices]`, with at least one slice. Missing trailing dimensions are whole, and a result of rank
// 0 has shape [1].
struct Subscript {
  std::vector<Slice> slices;
  friend bool operator==(const Subscript&, const Subscript&) = default;
};

// `.T` reverses all dimensions.
struct Transpose {
  friend bool operator==(const Transpose&, const Transpose&) = default;
};

// `.permute(axes)`: dimension i of the result is dimension axes[i] of the operand.
struct Permute {
  std::vector<std::uint32_t> axes;
  friend bool operator==(const Permute&, const Permute&) = default;
};

// `.reshape(shape)`.
struct Reshape {
  Shape shape;
  friend bool operator==(const Reshape&, const Reshape&) = default;
};

using ViewOp = std::variant<Subscript, Transpose, Permute, Reshape>;

struct View {
  TensorIndex tensor{};
  std::vector<ViewOp> ops;  // Applied left to right.
  friend bool operator==(const View&, const View&) = default;
};

// The cores of one cluster.
enum class Lane : std::uint8_t { kAic, kAiv0, kAiv1 };
inline constexpr std::array kLanes{Lane::kAic, Lane::kAiv0, Lane::kAiv1};

// A core count of the chip that runs the program.
enum class Query : std::uint8_t { kClusters, kVectorCores };

// A position among the enclosing graph's scalars.
enum class ScalarIndex : std::uint32_t {};

// The value of one element, which the orchestration reads just before it takes the step.
struct ElementRead {
  View view;
  friend bool operator==(const ElementRead&, const ElementRead&) = default;
};

// A whole number is of the signed kind wherever it fits.
using Value = std::variant<Scalar, ScalarIndex, Query, ElementRead>;
using Blocks = std::variant<std::int64_t, Query>;

enum class Relation : std::uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
};

struct Predicate {
  View operand;
  Relation relation = Relation::kEqual;
  Value constant;
  friend bool operator==(const Predicate&, const Predicate&) = default;
};

// What all kinds of task have.
struct Task {
  std::vector<View> args;
  std::vector<Value> scalars;
  std::string name;                   // May be empty, and need not be unique.
  std::vector<std::string> after;     // Each means the latest earlier task of that name.
  std::vector<std::uint32_t> no_dep;  // Positions in `args`.
  friend bool operator==(const Task&, const Task&) = default;
};

struct KernelTask : Task {
  std::array<std::string, kLanes.size()> kernels;  // By lane; empty for a lane that is not used.
  Blocks blocks = 1;
  bool sync_start = false;
  std::optional<Predicate> predicate;
  bool early_dispatch = false;  // A hint, which changes no result.

  [[nodiscard]] std::string& kernel_on(Lane lane) { return kernels[std::to_underlying(lane)]; }
  [[nodiscard]] const std::string& kernel_on(Lane lane) const {
    return kernels[std::to_underlying(lane)];
  }
  friend bool operator==(const KernelTask&, const KernelTask&) = default;
};

// It is ordered by its arguments and touches no data. It has no scalars.
struct DummyTask : Task {
  std::uint32_t inputs = 0;  // The first arguments are tagged in, and the rest inout.
  friend bool operator==(const DummyTask&, const DummyTask&) = default;
};

// Declares temps of the scope that it is in. It has no arguments, scalars or `after`.
struct AllocationTask : Task {
  std::vector<TensorIndex> tensors;
  friend bool operator==(const AllocationTask&, const AllocationTask&) = default;
};

struct GraphCall : Task {
  std::string graph;
  friend bool operator==(const GraphCall&, const GraphCall&) = default;
};

// The orchestration sets one element. This is not a task.
struct ElementWrite {
  View view;
  Value value;
  friend bool operator==(const ElementWrite&, const ElementWrite&) = default;
};

struct Scope;
using Step = std::variant<KernelTask, DummyTask, AllocationTask, GraphCall, ElementWrite, Scope>;

struct Scope {
  std::vector<TensorIndex> tensors;  // They end with the scope. Only the root has other than temps.
  std::vector<Step> steps;
  bool manual = false;  // Never a body's root.
  friend bool operator==(const Scope&, const Scope&) = default;
};

// A graph, or the top level of a program, which has no parameters or scalars.
struct Body {
  std::vector<Tensor> tensors;
  Scope root;
  std::vector<std::string> params;
  std::vector<std::string> scalars;

  [[nodiscard]] bool is_param(TensorIndex index) const {
    return std::to_underlying(index) < params.size();
  }
  // These three are not for a parameter.
  [[nodiscard]] std::size_t position_of(TensorIndex index) const {
    return std::to_underlying(index) - params.size();
  }
  [[nodiscard]] Tensor& tensor(TensorIndex index) { return tensors[position_of(index)]; }
  [[nodiscard]] const Tensor& tensor(TensorIndex index) const {
    return tensors[position_of(index)];
  }
  [[nodiscard]] const std::string& name_at(TensorIndex index) const {
    return is_param(index) ? params[std::to_underlying(index)] : tensor(index).name;
  }
  // The caller must see that some scope or allocation task declares it.
  TensorIndex add_tensor(Tensor tensor) {
    tensors.push_back(std::move(tensor));
    return static_cast<TensorIndex>(params.size() + tensors.size() - 1);
  }
  friend bool operator==(const Body&, const Body&) = default;
};

using Graphs = std::map<std::string, Body>;

struct Program : Body {
  Graphs graphs;
  friend bool operator==(const Program&, const Program&) = default;
};

// For std::visit: a new alternative then fails to compile wherever it is not handled.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

// Saturates instead of overflowing.
[[nodiscard]] std::uint64_t element_count(const Shape& shape);
[[nodiscard]] std::uint64_t byte_count(const Tensor& tensor);

// The contents in full, with a Fill written out; zeros for a tensor that has none.
[[nodiscard]] Bytes initial_bytes(const Tensor& tensor);

// In submission order, so that a TaskIndex is a position in the result. The pointers last until a
// list of steps changes.
[[nodiscard]] std::vector<const Task*> tasks_of(const Body& body);
[[nodiscard]] std::vector<Task*> tasks_of(Body& body);

// For each task, the tasks that its `after` names.
[[nodiscard]] std::vector<std::vector<TaskIndex>> after_edges(const Body& body);

}  // namespace lockstep::props
