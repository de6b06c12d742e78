#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/build/buffers.h"
#include "runtime/build/launch_rules.h"
#include "runtime/build/orchestration.h"
#include "runtime/packet/task_label.h"

namespace lockstep {

struct Definition;

// Judges submitted tasks and appends them to an image: a run's own, or a graph body's. It keeps its
// storage from one use to the next. Use it from one thread.
class Recorder {
 public:
  // All must outlive it. A recorder of nodes notes what they do with boundary tensors.
  Recorder(const Arch& arch, const KernelTable& kernels, OwnedImage& image, TaskLabels& labels,
           Level level)
      : arch_(arch), kernels_(kernels), image_(image), labels_(labels), level_(level) {}
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() = default;

  // Empties the image and the labels too.
  void clear();

  [[nodiscard]] Level level() const { return level_; }
  [[nodiscard]] OwnedImage& image() { return image_; }
  [[nodiscard]] Buffers& buffers() { return buffers_; }
  [[nodiscard]] Dependencies& dependencies() { return dependencies_; }

  [[nodiscard]] bool failed() const { return error_.has_value(); }
  [[nodiscard]] std::optional<Error> take_error() { return std::exchange(error_, std::nullopt); }
  // The first error is kept. Always false, for `return refuse(...)`.
  bool refuse(Error error);
  bool accept(Status status) { return status || refuse(std::move(status).error()); }

  Submitted submit(const Work& work, const TaskArgs& args, std::source_location site);
  [[nodiscard]] std::optional<TaskId> creator_of(const Tensor& tensor);

  // The parts of a submission that graph calls share. Those that return false have refused it.
  //
  // Where the task's records will start.
  struct Draft {
    TaskRecord task;
    std::uint32_t first_output;
  };
  [[nodiscard]] Draft start(TaskKind kind) const {
    return {{.first_arg = size32(image_.args),
             .first_scalar = size32(image_.scalars),
             .kernels = {kNoKernel, kNoKernel, kNoKernel},
             .kind = kind},
            size32(image_.buffers)};
  }
  bool check_form_and_edges(const Work& work, const TaskArgs& args);
  bool append_scalar(const TaskScalar& scalar);
  // Notes how the task's `index`th access is to be ordered.
  void note_access(std::size_t index, const Tensor& view, Access access, bool no_dep);
  Submitted finish(Draft& draft, std::span<const ArgRecord> accesses, const TaskLabel& label);
  // Puts the task's name before the error.
  Submitted blame(std::string_view what, const TaskLabel& label);

  // In a graph body: a boundary scalar, and the union of what nodes do through a boundary tensor.
  [[nodiscard]] TaskScalar boundary_scalar(std::uint32_t index, Scalar value) const {
    return {value, buffers_.build(), index};
  }
  [[nodiscard]] std::optional<Access> access_through(std::size_t parameter) const {
    return parameter_accesses_[parameter];
  }
  [[nodiscard]] static Scalar present_value(const TaskScalar& scalar) { return scalar.value_; }

  // By call record.
  [[nodiscard]] std::vector<std::shared_ptr<const Definition>>& callees() { return callees_; }
  // By kernel record.
  [[nodiscard]] const std::vector<const KernelSpec*>& kernel_specs() const { return kernel_specs_; }
  // The nodes of the calls so far, at every depth.
  [[nodiscard]] std::uint64_t& called_nodes() { return called_nodes_; }

  // Until the guard ends, tasks are numbered as the nodes of a body and not as its own.
  class AsNodes {
   public:
    explicit AsNodes(Recorder& recorder);
    AsNodes(const AsNodes&) = delete;
    AsNodes& operator=(const AsNodes&) = delete;
    ~AsNodes();

   private:
    Recorder& recorder_;
    Level level_;
    std::uint32_t number_;
    std::uint32_t scope_;
  };

 private:
  bool append_tensors(TaskKind kind, const TaskArgs& args);
  bool append_operand(const Tensor& element, std::size_t index);
  bool check_fits(const Work& work, const TaskArgs& args, const TaskRecord& task);
  std::uint16_t image_kernel(KernelId kernel);
  [[nodiscard]] TaskId id_of(std::uint32_t task) const {
    return TaskId{std::uint64_t{static_cast<std::uint32_t>(buffers_.build())} << 32 | task};
  }

  const Arch& arch_;
  const KernelTable& kernels_;
  OwnedImage& image_;
  TaskLabels& labels_;
  const Level level_;
  // What messages call the next task.
  Level shown_level_ = Level::kTask;
  std::uint32_t shown_number_ = 0;
  std::optional<Error> error_;
  ViewTable layouts_{image_.layouts};
  Dependencies dependencies_{image_, layouts_};
  Buffers buffers_{image_, layouts_, dependencies_};
  // By a kernel's position: its index in the image, or kNoKernel.
  std::vector<std::uint16_t> image_kernels_;
  std::vector<const KernelSpec*> kernel_specs_;
  std::vector<std::shared_ptr<const Definition>> callees_;
  std::uint64_t called_nodes_ = 0;
  std::array<std::optional<Access>, kMaxCallTensors> parameter_accesses_;

  // Of the task being submitted.
  std::vector<std::uint32_t> named_producers_;
  LooseAccesses loose_;
};

}  // namespace lockstep
