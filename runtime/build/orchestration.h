#pragma once

#include <functional>
#include <optional>
#include <source_location>

#include "runtime/build/task_args.h"
#include "runtime/kernel/table.h"

namespace lockstep {

class Builder;

// The kernels of a MIX task, which run on one cluster and all get the same arguments.
struct MixKernels {
  std::optional<KernelId> aic;
  std::optional<KernelId> aiv0;
  std::optional<KernelId> aiv1;
};

// What submit() returns. Valid until the orchestration returns.
class Submitted {
 public:
  Submitted(Builder& builder, TaskId id, std::uint32_t first_output, std::uint32_t outputs)
      : builder_(&builder), id_(id), first_output_(first_output), outputs_(outputs) {}

  [[nodiscard]] TaskId id() const { return id_; }
  // The task's runtime-allocated outputs, in the order added.
  [[nodiscard]] Tensor output(std::uint32_t index = 0) const;

 private:
  Builder* builder_;
  TaskId id_;
  std::uint32_t first_output_;
  std::uint32_t outputs_;
};

// Ends the temporaries made during its life. Closing a scope orders nothing.
class [[nodiscard]] Scope {
 public:
  explicit Scope(Builder& builder);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  Builder& builder_;
  std::uint32_t id_;
};

// Submits the tasks of one run. The run means what running them one by one, in this order, would.
//
// The first mistake is kept, later calls do nothing, and the run returns that error without
// launching anything. Use it only inside the function that it is passed to, on that thread.
class Orchestration {
 public:
  using Site = std::source_location;

  explicit Orchestration(Builder& builder) : builder_(builder) {}
  Orchestration(const Orchestration&) = delete;
  Orchestration& operator=(const Orchestration&) = delete;
  ~Orchestration() = default;

  // The run's arguments.
  [[nodiscard]] Tensor tensor(std::size_t index);
  [[nodiscard]] Tensor tensor(std::string_view name);
  [[nodiscard]] Scalar scalar(std::size_t index);

  // A temporary that lasts to the end of the current scope. It is not a task.
  [[nodiscard]] Tensor allocate(const NewTensor& request);
  [[nodiscard]] Scope scope() { return Scope(builder_); }

  // Runs the kernel on its own type of core; a kernel for any core gets a vector core.
  Submitted submit(KernelId kernel, const TaskArgs& args, Site site = Site::current());
  Submitted submit(const MixKernels& kernels, const TaskArgs& args, Site site = Site::current());

  // Fails the run, unless it has failed already.
  void refuse(Error error);
  [[nodiscard]] bool failed() const;

 private:
  Builder& builder_;
};

using Orchestrate = std::function<void(Orchestration&)>;

}  // namespace lockstep
