#pragma once

#include <concepts>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "runtime/base/memory.h"
#include "runtime/base/small_vector.h"
#include "runtime/packet/format.h"
#include "runtime/tensor/tensor.h"

namespace lockstep {

// Means something only in the orchestration that gave it out.
enum class TaskId : std::uint64_t { kNone };

// A scalar for a task: a number, or one of a graph's boundary scalars. Those can only be passed on.
// Nothing can be computed from one, so no value can go stale in a Definition.
class TaskScalar {
 public:
  template <std::convertible_to<Scalar> Number>
  TaskScalar(Number value) : value_(value) {}  // NOLINT(google-explicit-constructor): it is one.

 private:
  friend class Recorder;
  TaskScalar(Scalar value, BuildId owner, std::uint32_t index)
      : value_(value), owner_(owner), index_(index) {}

  // For a boundary scalar, its value in the call that is being recorded.
  Scalar value_;
  BuildId owner_{};
  std::uint32_t index_ = 0;
};

// A request for a dense tensor from the runtime's heap.
struct NewTensor {
  DType dtype;
  Shape shape;
  // For messages. Borrowed until the request is submitted.
  std::string_view name;
  // Without one, reading an element before a task has written it is refused.
  std::optional<Scalar> initial_value;
};

// Everything about a task but its kernels. Nothing is checked until it is submitted, and it may be
// submitted any number of times.
//
//   TaskArgs().add_input(a, b).add_output(c).add_scalar(0.5)
class TaskArgs {
 public:
  struct alignas(16) TensorArg {
    enum class Form : std::uint8_t {
      kView,
      // Stands for the next of new_tensors().
      kNew,
      // Its access is whatever a graph's body does with it.
      kDerived,
    };

    Tensor tensor;
    Access access;
    Form form = Form::kView;
    bool no_dep = false;
  };
  struct Predicate {
    Tensor element;
    Comparison comparison;
    TaskScalar constant;
  };

  // Spelled out, so that `TaskArgs()` does not zero the inline storage.
  TaskArgs() {}  // NOLINT(modernize-use-equals-default)

  // The task reads these views.
  [[gnu::always_inline]] TaskArgs& add_input(const std::same_as<Tensor> auto&... views) {
    return (add(views, Access::kRead), ...);
  }
  // The task writes every element of these views, and reads none.
  [[gnu::always_inline]] TaskArgs& add_output(const std::same_as<Tensor> auto&... views) {
    return (add(views, Access::kWrite), ...);
  }
  // The task reads and writes these views, or writes only some of their elements.
  [[gnu::always_inline]] TaskArgs& add_inout(const std::same_as<Tensor> auto&... views) {
    return (add(views, Access::kReadWrite), ...);
  }
  // The task only adds to these views, through Reduction, so it need not wait for others that do.
  TaskArgs& add_reduction(const std::same_as<Tensor> auto&... views) {
    return (add(views, Access::kReduce), ...);
  }
  // For a graph call: the accesses are derived from its body.
  TaskArgs& add_tensors(const std::same_as<Tensor> auto&... views) {
    (tensors_.push_back({views, Access::kRead, TensorArg::Form::kDerived}), ...);
    return *this;
  }
  // An output that the runtime allocates; see Submitted::output().
  TaskArgs& add_output(const NewTensor& request) {
    tensors_.push_back({{}, Access::kWrite, TensorArg::Form::kNew});
    new_tensors_.push_back(request);
    return *this;
  }
  [[gnu::always_inline]] TaskArgs& add(const Tensor& view, Access access) {
    tensors_.push_back({view, access});
    return *this;
  }
  // For the tensor added last, the task waits for nothing but the task that allocated it. Later
  // tasks still wait for this one.
  TaskArgs& no_dep() {
    if (tensors_.size() != 0) tensors_.back().no_dep = true;
    return *this;
  }
  TaskArgs& add_scalar(const std::convertible_to<TaskScalar> auto&... values) {
    (scalars_.push_back(TaskScalar(values)), ...);
    return *this;
  }

  // Waits for an earlier task, besides those that inference finds.
  TaskArgs& after(TaskId task) {
    after_.push_back(task);
    has_options_ = true;
    return *this;
  }
  TaskArgs& after(std::span<const TaskId> tasks) {
    for (const TaskId task : tasks) after(task);
    return *this;
  }
  TaskArgs& after(std::optional<TaskId> task) { return task ? after(*task) : *this; }
  // At most once. The task runs only if this holds once its producers are done. The element counts
  // as a read, and the task's writes do not count as initialising.
  TaskArgs& only_if(const Tensor& element, Comparison comparison, TaskScalar constant) {
    if (comparison == Comparison::kAlways) return *this;
    ++predicates_;
    has_options_ = true;
    predicate_ = Predicate{element, comparison, constant};
    return *this;
  }
  // All blocks get their cores before any starts, so they may meet at a barrier.
  TaskArgs& sync_start(bool together = true) {
    sync_start_ = together;
    has_options_ |= together;
    return *this;
  }
  // Runs the kernels once per block. Blocks beyond the device's width go out in waves.
  TaskArgs& blocks(std::int64_t count) {
    blocks_ = count;
    has_options_ |= count != 1;
    return *this;
  }
  // A hint to the streaming runtime: once this task has its cores, an idle one may be set aside for
  // a task that waits only for such tasks. It never changes a result.
  TaskArgs& allow_early_dispatch(bool allowed = true) {
    early_dispatch_ = allowed;
    return *this;
  }
  // For messages. Borrowed until the task is submitted.
  TaskArgs& name(std::string_view text) {
    name_ = text;
    owned_name_.reset();
    return *this;
  }
  // A temporary string is kept instead.
  TaskArgs& name(std::same_as<std::string> auto&& text) {
    owned_name_ = std::forward<decltype(text)>(text);
    return *this;
  }

  // One block, with no predicate or named producer, and within a kernel task's limits.
  [[nodiscard]] bool is_plain() const {
    return !has_options_ && tensors_.size() <= kMaxTaskTensors &&
           scalars_.size() <= kMaxTaskScalars;
  }
  [[nodiscard]] std::span<const TensorArg> tensors() const { return tensors_.values(); }
  [[nodiscard]] std::span<const NewTensor> new_tensors() const { return new_tensors_.values(); }
  [[nodiscard]] std::span<const TaskScalar> scalars() const { return scalars_.values(); }
  [[nodiscard]] std::span<const TaskId> after() const { return after_.values(); }
  [[nodiscard]] const Predicate* predicate() const { return predicate_ ? &*predicate_ : nullptr; }
  [[nodiscard]] std::uint32_t predicates() const { return predicates_; }
  [[nodiscard]] bool starts_in_sync() const { return sync_start_; }
  [[nodiscard]] bool allows_early_dispatch() const { return early_dispatch_; }
  [[nodiscard]] std::int64_t blocks() const { return blocks_; }
  [[nodiscard]] std::string_view name() const { return owned_name_ ? *owned_name_ : name_; }

 private:
  SmallVector<TensorArg, kMaxTaskTensors> tensors_;
  SmallVector<NewTensor, 8> new_tensors_;
  SmallVector<TaskScalar, kMaxTaskScalars> scalars_;
  SmallVector<TaskId, 32> after_;
  std::optional<Predicate> predicate_;
  std::uint32_t predicates_ = 0;
  bool sync_start_ = false;
  bool early_dispatch_ = false;
  bool has_options_ = false;
  std::int64_t blocks_ = 1;
  std::string_view name_;
  std::optional<std::string> owned_name_;
};

}  // namespace lockstep
