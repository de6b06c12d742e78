#pragma once

#include <bit>
#include <functional>
#include <optional>
#include <source_location>

#include "runtime/build/task_args.h"
#include "runtime/graph/key.h"
#include "runtime/kernel/table.h"

namespace lockstep {

class Builder;
class GraphBody;
class Recorder;

// The kernels of a MIX task, which run on one cluster and all get the same arguments.
struct MixKernels {
  std::optional<KernelId> aic;
  std::optional<KernelId> aiv0;
  std::optional<KernelId> aiv1;
};

// What a submission returns. Valid until the orchestration or graph body returns.
class Submitted {
 public:
  Submitted(Recorder& recorder, TaskId id, std::uint32_t first_output, std::uint32_t outputs)
      : recorder_(&recorder), id_(id), first_output_(first_output), outputs_(outputs) {}

  [[nodiscard]] TaskId id() const { return id_; }
  // The task's runtime-allocated outputs, in the order added.
  [[nodiscard]] Tensor output(std::uint32_t index = 0) const;

 private:
  Recorder* recorder_;
  TaskId id_;
  std::uint32_t first_output_;
  std::uint32_t outputs_;
};

// Ends the temporaries made during its life. Closing a scope orders nothing.
class [[nodiscard]] Scope {
 public:
  Scope(Recorder& recorder, bool manual, std::source_location site);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  Recorder& recorder_;
  std::uint32_t depth_;
};

// A graph call's arguments, and where it was made.
struct CallArgs {
  // NOLINTNEXTLINE(google-explicit-constructor): the default catches the caller's line.
  CallArgs(const TaskArgs& task, std::source_location where = std::source_location::current())
      : args(task), site(where) {}

  const TaskArgs& args;
  std::source_location site;
};

// What orchestrations and graph bodies have in common: submitting tasks. They mean what running
// them one by one, in this order, would.
//
// The first mistake is kept, later calls do nothing, and the run returns that error. A
// host-built run has then launched nothing. Use it only inside the function that it is passed to,
// on that thread.
class Submitter {
 public:
  using Site = std::source_location;

  Submitter(const Submitter&) = delete;
  Submitter& operator=(const Submitter&) = delete;

  // A temporary that lasts to the end of the current scope. It is not a task.
  [[nodiscard]] Tensor allocate(const NewTensor& request);
  [[nodiscard]] Scope scope(Site site = Site::current()) { return {recorder_, false, site}; }
  // Its tasks wait only for those they name, and later tasks still wait for them. Only manual
  // scopes may nest in it.
  [[nodiscard]] Scope manual_scope(Site site = Site::current()) { return {recorder_, true, site}; }

  // Runs the kernel on its own type of core; a kernel for any core gets a vector core.
  Submitted submit(KernelId kernel, const TaskArgs& args, Site site = Site::current());
  Submitted submit(const MixKernels& kernels, const TaskArgs& args, Site site = Site::current());
  // Ordered by its tags like any task, but uses no core and touches no data.
  Submitted submit_dummy(const TaskArgs& args, Site site = Site::current());
  // Allocates the new tensors of `args`, which has nothing else. It has an id, and completes at
  // once.
  Submitted submit_allocation(const TaskArgs& args, Site site = Site::current());

  // Means what calling body(graph, parameters...) would, with the tensors and scalars of `call` as
  // its boundary. The body runs only when no Definition fits, and the call is one task that the
  // device expands. It is a function, or a lambda that captures nothing, and must depend on nothing
  // but its arguments. docs/graphs.md has the contract.
  template <class Body, ConstructionParameter... Parameters>
    requires std::invocable<Body, GraphBody&, Parameters...>
  Submitted submit_graph(Body body, CallArgs call, Parameters... parameters) {
    return submit_graph(GraphKey(), body, call, parameters...);
  }
  template <class Body, ConstructionParameter... Parameters>
  Submitted submit_graph(GraphKey key, Body body, CallArgs call, Parameters... parameters) {
    static_assert(
        requires { +body; }, "a graph body captures nothing: pass construction parameters");
    return call_function(key, +body, call, parameters...);
  }
  // For a body that is data. The caller vouches for the identity.
  Submitted submit_graph(const GraphIdentity& identity, const std::function<void(GraphBody&)>& body,
                         CallArgs call);

  // The task that allocated the tensor's buffer, if one submitted here did.
  [[nodiscard]] std::optional<TaskId> creator_of(const Tensor& tensor) const;

  // A program that uses these may give different results on different chips.
  [[nodiscard]] std::uint32_t cluster_count() const;
  [[nodiscard]] std::uint32_t vector_core_count() const { return 2 * cluster_count(); }

  // Fails the run, unless it has failed already.
  void refuse(Error error);
  [[nodiscard]] bool failed() const;

 protected:
  Submitter(Builder& builder, Recorder& recorder) : builder_(builder), recorder_(recorder) {}
  ~Submitter() = default;

  Builder& builder_;
  Recorder& recorder_;

 private:
  // The key holds the values as the body takes them.
  template <class... Taken>
  Submitted call_function(GraphKey key, void (*body)(GraphBody&, Taken...), CallArgs call,
                          const std::remove_cvref_t<Taken>&... parameters) {
    const auto bytes = parameter_bytes(parameters...);
    const auto bound = [&](GraphBody& graph) { body(graph, parameters...); };
    return submit_graph(GraphIdentity{key, std::bit_cast<std::uintptr_t>(body), bytes},
                        std::cref(bound), call);
  }
};

// Submits the tasks of one run.
class Orchestration : public Submitter {
 public:
  Orchestration(Builder& builder, Recorder& recorder) : Submitter(builder, recorder) {}

  // The run's arguments.
  [[nodiscard]] Tensor tensor(std::size_t index);
  [[nodiscard]] Tensor tensor(std::string_view name);
  [[nodiscard]] Scalar scalar(std::size_t index);

  // Read and write a view of one element. An earlier task that writes it (or, for set, uses it at
  // all) is waited for in a streamed run; a host-built one is refused with kHostElementAccess.
  // After a refusal, get gives 0.
  [[nodiscard]] Scalar get(const Tensor& element);
  void set(const Tensor& element, Scalar value);

  // The same by coordinates. T must hold the value.
  template <class T>
  [[nodiscard]] T get(const Tensor& tensor, const Dims& at) {
    const Scalar value = get(tensor.at(at));
    if (!value.to<T>()) refuse_conversion(value);
    return value.to<T>().value_or(T{});
  }
  void set(const Tensor& tensor, const Dims& at, Scalar value) { set(tensor.at(at), value); }

  // For an orchestration that watches memory itself, which only a streamed one can.
  [[nodiscard]] bool is_streamed() const;
  // Where a run argument is on the device, or null. Nothing orders accesses to it with tasks.
  [[nodiscard]] std::byte* memory_of_argument(std::size_t index) const;
  // Returns once no submitted task can go on; failed() is then true if the run has failed. Another
  // thread may call this, while the orchestration's makes no calls.
  void let_tasks_run();

 private:
  void refuse_conversion(Scalar value);
};

using Orchestrate = std::function<void(Orchestration&)>;

// Submits the nodes of a graph. It cannot see the contents of tensors or the values of scalars,
// since a Definition outlives both.
class GraphBody : public Submitter {
 public:
  GraphBody(Builder& builder, Recorder& recorder, std::span<const Tensor> tensors,
            std::span<const TaskScalar> scalars)
      : Submitter(builder, recorder), tensors_(tensors), scalars_(scalars) {}

  // The call's boundary.
  [[nodiscard]] Tensor tensor(std::size_t index);
  [[nodiscard]] TaskScalar scalar(std::size_t index);

 private:
  std::span<const Tensor> tensors_;
  std::span<const TaskScalar> scalars_;
};

}  // namespace lockstep
