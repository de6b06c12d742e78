#include <algorithm>

#include "runtime/kernel/fitted_tasks.h"
#include "runtime/packet/record_rules.h"

namespace lockstep::rules {
namespace {

// Walks the tasks in order, since each one's ranges must follow those of the one before.
class TaskChecker {
 public:
  TaskChecker(LinkedImage& linked, const Linkage& linkage)
      : linked_(linked),
        image_(linked.image),
        linkage_(linkage),
        kernels_(linkage.kernels_of(linked)) {}

  Broken check(const TaskRecord& task, std::uint32_t index) {
    if (const Broken rule = check_ranges(task)) return rule;
    if (!producers_precede(task, index)) return "a producer does not precede it";
    if (task.kind != TaskKind::kJoin) ++slots_;
    return fitted_.has_one_like(task, image_.args.data(), image_.scalars.data()) ? nullptr
                                                                                 : check_form(task);
  }

  [[nodiscard]] std::uint32_t slots() const { return slots_; }
  [[nodiscard]] bool used_every_record() const {
    return args_ == image_.args.size() && scalars_ == image_.scalars.size() &&
           edges_ == image_.edges.size() && calls_ == image_.calls.size();
  }

 private:
  // Earlier tasks' producers precede this one too. So a fixed number of edges are looked at, which
  // spares the processor a guess at how many there are.
  [[nodiscard]] bool producers_precede(const TaskRecord& task, std::uint32_t index) const {
    constexpr std::uint32_t kWindow = 8;
    const auto all_precede = [index](auto producers) {
      std::uint32_t late = 0;
      for (const std::uint32_t producer : producers) late |= producer >= index ? 1 : 0;
      return late == 0;
    };
    return task.edge_count <= kWindow && edges_ >= kWindow
               ? all_precede(image_.edges.first(edges_).last<kWindow>())
               : all_precede(image_.producers_of(task));
  }

  [[gnu::noinline]] Broken check_form(const TaskRecord& task) {
    if (task.reserved != 0 || task.sync_start > 1) return "reserved bits are set";
    if (task.kind > TaskKind::kAllocation) return "unknown kind";
    const bool anywhere = task.kind == TaskKind::kGraph || task.kind == TaskKind::kJoin;
    if (!anywhere && (task.kind == TaskKind::kGraphNode) != (linked_.header != nullptr)) {
      return "graph nodes, and no plain tasks, belong in Definitions";
    }
    const bool has_kernel = task.lane_mask() != 0;
    if (task.kind == TaskKind::kKernel && !has_kernel) return "a kernel task has no kernel";
    const bool may_have_kernel =
        task.kind == TaskKind::kKernel || task.kind == TaskKind::kGraphNode;
    if (has_kernel && may_have_kernel) return check_kernels(task);
    if (has_kernel || task.sync_start != 0 || task.predicate != Comparison::kAlways) {
      return "a task that uses no core has kernels, sync_start or a predicate";
    }
    if (task.kind == TaskKind::kGraph) return check_call(task);
    const bool bare = task.blocks == 0 && task.scalar_count == 0 &&
                      (task.kind != TaskKind::kJoin || task.arg_count == 0);
    return bare ? nullptr : "a task that uses no core has blocks or arguments";
  }

  // A call's counts are held to its Definition's.
  static bool has_too_many(const TaskRecord& task) {
    const std::uint32_t extra = task.predicate_operands();
    return (task.arg_count > kMaxTaskTensors + extra ||
            task.scalar_count > kMaxTaskScalars + extra) &&
           task.kind != TaskKind::kGraph;
  }

  Broken check_ranges(const TaskRecord& task) {
    // Few tasks come near the limits.
    if ((task.arg_count > kMaxTaskTensors || task.scalar_count > kMaxTaskScalars) &&
        has_too_many(task))
      return "too many tensors or scalars";
    if (task.first_arg != args_ || task.first_scalar != scalars_ || task.first_edge != edges_) {
      return "its arguments, scalars or producers do not follow the task before";
    }
    args_ += task.arg_count;
    scalars_ += task.scalar_count;
    edges_ += task.edge_count;
    if (args_ > image_.args.size()) return "its arguments end past their section";
    if (scalars_ > image_.scalars.size()) return "its scalars end past their section";
    return edges_ > image_.edges.size() ? "its producers end past their section" : nullptr;
  }

  [[nodiscard]] Broken check_predicate(const TaskRecord& task) const {
    if (task.predicate > Comparison::kGreaterOrEqual) return "unknown comparison";
    if (task.arg_count == 0 || task.scalar_count == 0) return "its predicate has no operands";
    const ArgRecord& operand = image_.args_of(task).back();
    return image_.layouts[operand.layout()].elements == 1 ? nullptr
                                                          : "its predicate is not on one element";
  }

  Broken check_kernels(const TaskRecord& task) {
    if (task.blocks < 1 || task.blocks > kMaxBlocks) return "its block count is out of range";
    if (task.predicate != Comparison::kAlways) {
      if (const Broken rule = check_predicate(task)) return rule;
    }
    KernelCall call = KernelCall::of(image_, task, Lane::kAic);
    Census& census = linked_.census;

    if (task.sync_start != 0) {
      const std::uint32_t per_cluster = blocks_per_cluster(shape_of(call.lane_mask));
      census.clusters = std::max(census.clusters, (task.blocks + per_cluster - 1) / per_cluster);
    }
    bool fits_in_any_place = true;
    for (std::uint8_t lane = 0; lane < kLanes; ++lane) {
      const std::uint16_t kernel = task.kernels[lane];
      if (kernel == kNoKernel) continue;
      if (kernel >= kernels_.size()) return "no such kernel";
      if (kernels_[kernel] == nullptr) continue;
      call.lane = Lane{lane};
      if (const Broken rule = kernels_[kernel]->misfit(call)) return rule;
      fits_in_any_place &= kernels_[kernel]->fits_in_any_place();
    }
    if (fits_in_any_place) fitted_.add(task);
    return nullptr;
  }

  Broken check_call(const TaskRecord& task) {
    if (task.call() != calls_ || ++calls_ > image_.calls.size()) {
      return "its call record does not follow that of the call before";
    }
    const LinkedImage& callee = linkage_.callee_of(linked_, task);
    if (task.arg_count != callee.image.argument_count ||
        task.scalar_count != callee.scalar_count()) {
      return "its tensors or scalars are not as many as its Definition takes";
    }
    const BufferRecord* parameter = callee.image.buffers.data();
    for (const ArgRecord& arg : image_.args_of(task)) {
      const BufferRecord& buffer = image_.buffers[arg.buffer];
      if (buffer.dtype != parameter->dtype) return "a tensor is not of its Definition's dtype";
      if (!fits_within(arg.offset, parameter->elements, buffer.elements)) {
        return "its Definition reaches past the end of a buffer";
      }
      if (parameter->direction != Direction::kIn && !writes(arg.access())) {
        return "its Definition writes a tensor that it only reads";
      }
      ++parameter;
    }
    return nullptr;
  }

  LinkedImage& linked_;
  const Image& image_;
  const Linkage& linkage_;
  std::span<const KernelSpec* const> kernels_;
  std::uint64_t args_ = 0;
  std::uint64_t scalars_ = 0;
  std::uint64_t edges_ = 0;
  std::uint64_t calls_ = 0;
  std::uint32_t slots_ = 0;
  FittedTasks fitted_;
};

}  // namespace

Status check_tasks(LinkedImage& linked, const Linkage& linkage) {
  TaskChecker checker(linked, linkage);
  LOCKSTEP_TRY(check_each("task", linked.image.tasks, [&](const auto& task, std::uint32_t index) {
    return checker.check(task, index);
  }));
  linked.census.slots = checker.slots();
  if (checker.used_every_record()) return {};
  return fail(ErrorCode::kInvalidPacket,
              "some arguments, scalars, edges or calls belong to no task");
}

}  // namespace lockstep::rules
