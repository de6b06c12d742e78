#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/build/buffers.h"
#include "runtime/build/launch_rules.h"
#include "runtime/build/orchestration.h"
#include "runtime/build/task_sink.h"
#include "runtime/kernel/fitted_tasks.h"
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

  // Empties the image and the labels too. A sink must last until the next clear().
  void clear(TaskSink* sink = nullptr);
  [[nodiscard]] TaskSink* sink() const { return sink_; }

  // What inference must go on knowing about an unfinished task.
  struct KeptAccess {
    ArgRecord record;
    bool loose;
  };
  struct KeptTask {
    std::uint32_t index;
    std::uint32_t first_access;
    std::uint32_t accesses;
  };
  // For a sink. Leaves in the image only the buffers in scope and a stand-in for each of `tasks`,
  // which are in order and are updated, with their accesses. Gives each buffer's new index.
  void forget_all_but(std::span<KeptTask> tasks, std::span<KeptAccess> accesses,
                      std::vector<std::uint32_t>& new_buffers);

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
  // The same for one kernel, on its own type of core. Most such tasks take a short way.
  Submitted submit(KernelId kernel, const TaskArgs& args, std::source_location site);
  [[nodiscard]] std::optional<TaskId> creator_of(const Tensor& tensor);

  [[nodiscard]] std::uint32_t last_task_serial() const {
    return task_serials_.serial_of(size32(image_.tasks) - 1);
  }
  // Before a streamed get or set.
  void note_element_wait(const ArgRecord& element);
  // While a body runs, its call is half made, and nothing may be forgotten.
  [[nodiscard]] bool is_in_call() const { return is_in_call_; }
  void set_in_call(bool is_in_call) { is_in_call_ = is_in_call; }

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
  Submitted finish(Draft& draft, std::span<const ArgRecord> accesses, const TaskArgs& args,
                   std::source_location site);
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

  // Until the guard ends, tasks are numbered as the nodes of a body, and the sink hears nothing.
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
    TaskSink* sink_;
  };

 private:
  // Leaves room below kFirstStreamedNode for all that an image can hold.
  static constexpr std::uint32_t kMostStreamed = 3U << 29;

  // A kernel of the image that plain tasks may use.
  struct PlainKernel {
    KernelId id = KernelId::kNone;
    const KernelSpec* spec = nullptr;
    // For their records.
    std::array<std::uint16_t, kLanes> lanes{};
  };

  void forget_tasks();
  void name_producer(std::uint32_t serial);
  void note_stated_order();
  bool append_tensors(TaskKind kind, const TaskArgs& args);
  bool append_operand(const Tensor& element, std::size_t index);
  bool check_fits(const Work& work, const TaskArgs& args, const TaskRecord& task);
  std::uint16_t image_kernel(KernelId kernel);
  void mark_written(std::uint32_t first_arg);
  Submitted submit_the_long_way(KernelId kernel, const TaskArgs& args, std::source_location site);
  // For plain tasks. These refuse nothing: false sends the task the long way.
  bool append_plain(const KernelSpec& kernel, const TaskArgs& args, const TaskRecord& task);
  bool fits_plainly(const KernelSpec& kernel, TaskRecord task);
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
  TaskSink* sink_ = nullptr;
  Serials task_serials_;
  bool is_in_call_ = false;
  ViewTable layouts_{image_.layouts};
  Dependencies dependencies_{image_, layouts_};
  Buffers buffers_{image_, layouts_, dependencies_};
  // By a kernel's position: its index in the image, or kNoKernel.
  std::vector<std::uint16_t> image_kernels_;
  std::vector<const KernelSpec*> kernel_specs_;
  // Also by position. A recorder of nodes has none.
  std::vector<PlainKernel> plain_kernels_;
  FittedTasks fitted_;
  std::vector<std::shared_ptr<const Definition>> callees_;
  std::uint64_t called_nodes_ = 0;
  std::array<std::optional<Access>, kMaxCallTensors> parameter_accesses_;

  // Of the task being submitted.
  std::vector<std::uint32_t> named_producers_;
  LooseAccesses loose_;

  // Scratch for forgetting.
  std::vector<LayoutRecord> old_layouts_;
  std::vector<std::uint32_t> kept_serials_;
};

}  // namespace lockstep
