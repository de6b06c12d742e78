// A program as a plain value: what a program file says, before anyone has judged it.
//
// A Program may be wrong in every way that running one detects: a view out of bounds, an unknown
// kernel, a temporary used after its scope. It is always well formed, which the reader, the
// generator and the shrinker guarantee and everything else may assume:
//  - each tensor is declared by exactly one scope, before any view of it, and the table is in order
//    of declaration;
//  - shapes, contents and nesting are within limits.h, and contents suit their dtype and shape;
//  - each name in `after` is an earlier task's.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "runtime/tensor/direction.h"
#include "runtime/tensor/dtype.h"
#include "runtime/tensor/scalar.h"

namespace lockstep::props {

// A position in Program::tensors.
enum class TensorIndex : std::uint32_t {};
// A position among the kernel tasks, in submission order.
enum class TaskIndex : std::uint32_t {};

using Shape = std::vector<std::uint32_t>;
using Bytes = std::vector<std::byte>;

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

struct KernelTask {
  std::array<std::string, kLanes.size()> kernels;  // By lane; empty for a lane that is not used.
  std::vector<View> args;
  std::vector<Scalar> scalars;     // A whole number is of the signed kind wherever it fits.
  std::string name;                // May be empty, and need not be unique.
  std::vector<std::string> after;  // Each means the latest earlier task of that name.
  std::int64_t blocks = 1;

  [[nodiscard]] std::string& kernel_on(Lane lane) { return kernels[std::to_underlying(lane)]; }
  [[nodiscard]] const std::string& kernel_on(Lane lane) const {
    return kernels[std::to_underlying(lane)];
  }
  friend bool operator==(const KernelTask&, const KernelTask&) = default;
};

struct Scope;
using Step = std::variant<KernelTask, Scope>;

struct Scope {
  std::vector<TensorIndex> tensors;  // They end with the scope. Only the root has other than temps.
  std::vector<Step> steps;
  friend bool operator==(const Scope&, const Scope&) = default;
};

struct Program {
  std::vector<Tensor> tensors;
  Scope root;

  [[nodiscard]] Tensor& tensor(TensorIndex index) { return tensors[std::to_underlying(index)]; }
  [[nodiscard]] const Tensor& tensor(TensorIndex index) const {
    return tensors[std::to_underlying(index)];
  }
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

// The kernel tasks in submission order, so that a TaskIndex is a position in the result. The
// pointers last until a list of steps changes.
[[nodiscard]] std::vector<const KernelTask*> kernel_tasks(const Program& program);
[[nodiscard]] std::vector<KernelTask*> kernel_tasks(Program& program);

// For each kernel task, the tasks that its `after` names.
[[nodiscard]] std::vector<std::vector<TaskIndex>> after_edges(const Program& program);

}  // namespace lockstep::props
