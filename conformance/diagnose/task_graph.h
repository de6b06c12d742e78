// A build as people think of it: every call expanded, every view on a real tensor, and every edge
// with its reasons. It is worked out from the finished image, so inference pays nothing for it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/error.h"
#include "runtime/build/host_build.h"

namespace lockstep::conformance {

// Of a TaskGraph, the nodes of all calls included.
inline constexpr std::uint32_t kMostDiagnosedTasks = 1U << 21;

// Submission numbers: a task of the top level, then the node of its graph, and so on down.
using SubmissionPath = std::vector<std::uint32_t>;

struct GraphTensor {
  // Its own, or one such as "temporary 3".
  std::string name;
  DType dtype;
  Direction direction;
  std::uint32_t elements;
  // The call whose body made it, or kNoIndex.
  std::uint32_t call;
};

// One tensor argument of a task.
struct TensorUse {
  std::uint32_t tensor;
  std::uint32_t offset;
  Layout layout;
  Access access;

  [[nodiscard]] bool shares_an_element_with(const TensorUse& other) const;
};

struct ArgumentRef {
  std::uint32_t task = kNoIndex;
  std::uint32_t index = 0;

  friend auto operator<=>(const ArgumentRef&, const ArgumentRef&) = default;
};

enum class Cause : std::uint8_t {
  // No data explains the edge, so it was named with after(). An edge that was named and also orders
  // a conflict has that conflict as its cause: an image does not record the naming.
  kExplicit,
  kReadAfterWrite,
  kWriteAfterWrite,
  kWriteAfterRead,
  // The producer is the allocation task that made the tensor.
  kCreator,
  // The consumer's predicate reads what the producer writes.
  kPredicate,
  // No nodes conflict, but a call is ordered by all of each tensor that it is passed.
  kCallBoundary,
  // The consumer is a join, which stands for all its producers.
  kJoin,
};
inline constexpr std::uint8_t kCauses = 8;

// For example "read-after-write".
[[nodiscard]] std::string_view name_of(Cause cause);
// "kernel", "dummy", "graph", "join" or "allocation".
[[nodiscard]] std::string_view kind_name(TaskKind kind);

struct EdgeReason {
  Cause cause;
  // Both are empty for kExplicit and kJoin. For a call they name one of its nodes, and for a join
  // one of its producers: the first found with this cause on this tensor.
  ArgumentRef earlier;
  ArgumentRef later;
};

struct GraphEdge {
  std::uint32_t producer;
  // Never empty. They belong to the graph.
  std::span<const EdgeReason> reasons;
};

struct GraphTask {
  // Never kGraphNode. A node without a kernel that only makes tensors counts as an allocation.
  TaskKind kind;
  // The call that it is a node of, or kNoIndex.
  std::uint32_t call;
  // In order of submission, at the top level or in its body. A join has that of the next task.
  std::uint32_t number;
  std::string name;
  std::source_location site;
  // By lane; empty where there is none.
  std::array<std::string, kLanes> kernels;
  std::uint32_t blocks = 0;
  bool sync_start = false;
  // Unless kAlways, the last use and the last scalar are its operands.
  Comparison predicate = Comparison::kAlways;
  // A call has one use for each tensor that it is passed views of, from their first element to
  // their last.
  std::vector<TensorUse> uses;
  std::vector<Scalar> scalars;
  // Only among the nodes of one call, or the top level.
  std::vector<GraphEdge> edges;

  // For a call: its graph's key, and its own nodes, which are consecutive.
  std::string graph;
  std::uint32_t first_node = 0;
  std::uint32_t nodes = 0;
  // For a join: its consumers have direct edges from its producers instead, and it has none. Only a
  // join between many and many is kept.
  bool seen_through = false;

  // Its name, or else its kernels, its graph or its kind.
  [[nodiscard]] std::string title() const;
  // The distinct kernels, as "mm+add".
  [[nodiscard]] std::string kernel_names() const;
  [[nodiscard]] bool is_predicate_operand(std::uint32_t use) const {
    return predicate != Comparison::kAlways && use + 1 == uses.size();
  }
};

// Owns all that it holds.
struct TaskGraph {
  // For a build, or the image of a traced streamed run. Fails with kOutOfMemory past
  // kMostDiagnosedTasks.
  [[nodiscard]] static Result<TaskGraph> of(const HostBuild& build);

  std::vector<GraphTensor> tensors;
  // Numbered as in a Trace, so the top level comes first.
  std::vector<GraphTask> tasks;
  std::uint32_t top_level = 0;
  // Of all edges. Copies of the graph share them.
  std::shared_ptr<const std::vector<EdgeReason>> reasons;

  [[nodiscard]] const TensorUse& use(ArgumentRef argument) const {
    return tasks[argument.task].uses[argument.index];
  }
  [[nodiscard]] SubmissionPath path_of(std::uint32_t task) const;
  // Empty if no task has that path.
  [[nodiscard]] std::optional<std::uint32_t> find(std::span<const std::uint32_t> path) const;
  // Whether a task that may run before or after this one declares a write to some of the argument.
  // Takes time linear in the graph.
  [[nodiscard]] bool has_unordered_writer(ArgumentRef argument) const;
  // As in error messages: `task 3 (graph "step"): node 1 (kernel "add")`.
  [[nodiscard]] std::string describe(std::uint32_t task) const;
  // `c[4:8]` for consecutive elements, or else `c[offset 1, shape [2, 2], strides [4, 2]]`.
  [[nodiscard]] std::string region_text(const TensorUse& use) const;
};

// "3.1".
[[nodiscard]] std::string path_text(std::span<const std::uint32_t> path);

}  // namespace lockstep::conformance
