// A build with every call expanded, and every view placed in a real tensor.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "conformance/check/runs.h"
#include "runtime/build/host_build.h"
#include "runtime/graph/definition.h"

namespace lockstep::conformance {

// The top level, or one call's nodes.
struct FlatFrame {
  const Image* image;
  const TaskLabels* labels;
  // Null, and kNoIndex, at the top level.
  const Definition* definition;
  std::uint32_t call;
  std::uint32_t first_task;
  std::uint32_t first_place;
};

struct FlatTask {
  const TaskRecord* record;
  std::uint32_t frame;
  // Of submission, within its frame. A join has that of the next task.
  std::uint32_t number;
  // Its positions in submission order. They differ only for a call, whose nodes lie between them.
  std::uint32_t start = 0;
  std::uint32_t end = 0;
  // For a call, the frame of its nodes.
  std::uint32_t callee = kNoIndex;

  [[nodiscard]] bool has_kernels() const { return record->lane_mask() != 0; }
};

struct FlatTensor {
  const BufferRecord* record;
  std::uint32_t frame;
  // Among its image's buffers.
  std::uint32_t buffer;
  // Whether any kernel task declares a write to it.
  bool written = false;
  // Over all the views of it that kernel tasks declare.
  std::uint64_t declared_elements = 0;
};

// One tensor argument of a task.
struct FlatUse {
  std::uint32_t tensor;
  // Where the task's own buffer starts in the tensor, and where the view does.
  std::int64_t shift;
  std::int64_t offset;
  const LayoutRecord* view;
  Access access;
};

// Removes from the front of `waits` those made before that task record was.
std::span<const ElementWait> take_waits_before(std::uint32_t record,
                                               std::span<const ElementWait>& waits);

// It borrows the build, and never changes.
class FlatGraph {
 public:
  explicit FlatGraph(const HostBuild& build);
  FlatGraph(const FlatGraph&) = delete;
  FlatGraph& operator=(const FlatGraph&) = delete;
  ~FlatGraph() = default;

  [[nodiscard]] const HostBuild& build() const { return build_; }
  [[nodiscard]] const Image& top() const { return top_; }
  [[nodiscard]] std::span<const FlatFrame> frames() const { return frames_; }
  // Numbered as in a Trace.
  [[nodiscard]] std::span<const FlatTask> tasks() const { return tasks_; }
  // The top level's buffers come first, in their order.
  [[nodiscard]] std::span<const FlatTensor> tensors() const { return tensors_; }
  // The task at each position, or kNoIndex where a streamed orchestration waits for tasks. Every
  // edge leads from a lower position to a higher.
  [[nodiscard]] std::span<const std::uint32_t> sequence() const { return sequence_; }

  [[nodiscard]] const FlatTask& task(std::uint32_t task) const { return tasks_[task]; }
  [[nodiscard]] const FlatFrame& frame_of(std::uint32_t task) const {
    return frames_[tasks_[task].frame];
  }
  [[nodiscard]] FlatUse use(std::uint32_t task, std::uint32_t arg) const;
  [[nodiscard]] bool is_predicate_operand(std::uint32_t task, std::uint32_t arg) const {
    const TaskRecord& record = *tasks_[task].record;
    return record.predicate_operands() != 0 && arg + 1 == record.arg_count;
  }
  // Empty for a lane that has none.
  [[nodiscard]] std::string_view kernel_name(std::uint32_t task, std::uint32_t lane) const;
  // For a number that a kernel wrapper was given.
  [[nodiscard]] std::uint32_t task_numbered(std::uint32_t in_run) const;

  // Calls visit(task) for each task with kernels at the positions [begin, end), in order.
  template <class Visit>
  void for_each_kernel_task(std::uint32_t begin, std::uint32_t end, const Visit& visit) const {
    for (std::uint32_t at = begin; at < end; ++at) {
      if (sequence_[at] != kNoIndex && tasks_[sequence_[at]].has_kernels()) visit(sequence_[at]);
    }
  }
  template <class Visit>
  void for_each_kernel_task(const Visit& visit) const {
    for_each_kernel_task(0, size32(sequence_), visit);
  }

 private:
  struct Place {
    std::uint32_t tensor;
    std::uint32_t shift;
  };

  void expand(const Definition* definition, std::uint32_t call);

  const HostBuild& build_;
  Image top_;
  std::vector<FlatFrame> frames_;
  std::vector<FlatTask> tasks_;
  std::vector<FlatTensor> tensors_;
  std::vector<Place> places_;
  std::vector<std::uint32_t> sequence_;
};

}  // namespace lockstep::conformance
