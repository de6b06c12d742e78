#pragma once

#include <concepts>
#include <optional>
#include <span>
#include <string_view>

#include "runtime/base/memory.h"
#include "runtime/base/small_vector.h"
#include "runtime/packet/format.h"
#include "runtime/tensor/tensor.h"

namespace lockstep {

// Means something only in the orchestration that gave it out.
enum class TaskId : std::uint32_t { kNone = kNoIndex };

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
  struct TensorArg {
    Tensor tensor;
    Access access;
    // Stands for the next of new_tensors().
    bool is_new;
  };

  // Spelled out, so that `TaskArgs()` does not zero the inline storage.
  TaskArgs() {}  // NOLINT(modernize-use-equals-default)

  // The task reads these views.
  TaskArgs& add_input(const std::same_as<Tensor> auto&... views) {
    return (add(views, Access::kRead), ...);
  }
  // The task writes every element of these views, and reads none.
  TaskArgs& add_output(const std::same_as<Tensor> auto&... views) {
    return (add(views, Access::kWrite), ...);
  }
  // The task reads and writes these views, or writes only some of their elements.
  TaskArgs& add_inout(const std::same_as<Tensor> auto&... views) {
    return (add(views, Access::kReadWrite), ...);
  }
  // An output that the runtime allocates; see Submitted::output().
  TaskArgs& add_output(const NewTensor& request) {
    tensors_.push_back({{}, Access::kWrite, true});
    new_tensors_.push_back(request);
    return *this;
  }
  TaskArgs& add(const Tensor& view, Access access) {
    tensors_.push_back({view, access, false});
    return *this;
  }
  TaskArgs& add_scalar(const std::convertible_to<Scalar> auto&... values) {
    (scalars_.push_back(Scalar(values)), ...);
    return *this;
  }

  // Waits for an earlier task, besides those that inference finds.
  TaskArgs& after(TaskId task) {
    after_.push_back(task);
    return *this;
  }
  // Runs the kernels once per block. Blocks beyond the device's width go out in waves.
  TaskArgs& blocks(std::int64_t count) {
    blocks_ = count;
    return *this;
  }
  // For messages. Borrowed until the task is submitted.
  TaskArgs& name(std::string_view text) {
    name_ = text;
    return *this;
  }

  [[nodiscard]] std::span<const TensorArg> tensors() const { return tensors_.values(); }
  [[nodiscard]] std::span<const NewTensor> new_tensors() const { return new_tensors_.values(); }
  [[nodiscard]] std::span<const Scalar> scalars() const { return scalars_.values(); }
  [[nodiscard]] std::span<const TaskId> after() const { return after_.values(); }
  [[nodiscard]] std::int64_t blocks() const { return blocks_; }
  [[nodiscard]] std::string_view name() const { return name_; }

 private:
  SmallVector<TensorArg, kMaxTaskTensors> tensors_;
  SmallVector<NewTensor, 8> new_tensors_;
  SmallVector<Scalar, kMaxTaskScalars> scalars_;
  SmallVector<TaskId, 32> after_;
  std::int64_t blocks_ = 1;
  std::string_view name_;
};

}  // namespace lockstep
