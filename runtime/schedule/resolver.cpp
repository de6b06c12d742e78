#include "runtime/schedule/resolver.h"

namespace lockstep {

bool Resolver::predicate_holds(const TaskState& task) const {
  const Frame& frame = run_->frames[task.frame];
  const Image& image = frame.code->image;
  const ArgRecord& operand = image.args_of(*task.record).back();
  const ScalarRecord& constant =
      image.scalars_of(*task.record).back().resolve(frame.boundary_scalars);
  return compare_element(frame.address_of(operand), image.buffers[operand.buffer].dtype,
                         task.record->predicate, constant.value());
}

void Resolver::open_frame(std::uint32_t call) {
  const TaskState& state = run_->tasks[call];
  const Frame& caller = run_->frames[state.frame];
  const LinkedCall& link = run_->linkage->call_of(*caller.code, *state.record);
  const LinkedImage& callee = run_->linkage->images[link.callee];
  const std::uint32_t index = run_->frame_of_call(call);
  run_->frames[index] = {
      .code = &callee,
      .kernels = run_->linkage->kernels_of(callee).data(),
      .buffers = caller.buffers + link.first_buffer,
      .boundary_scalars = caller.boundary_scalars + link.first_scalar,
      .heap = caller.heap + caller.code->image.calls[state.record->call()].heap_offset,
      .first_task = caller.first_task + link.first_task,
      .call = call,
      .nodes_left = kNoIndex,
      .first_root = kNoIndex};
  const std::uint32_t scheduler = index % schedulers_;
  run_->prepare[scheduler][progress_.prepare_tails[scheduler]++] = index;
  progress_.unpublished |= 1U << kGraphQueues;
}

void Resolver::release_call(std::uint32_t call) {
  if (run_->tasks[call].frame != 0) open_frame(call);
  const std::uint32_t index = run_->frame_of_call(call);
  const std::uint32_t scheduler = index % schedulers_;
  run_->graph_ready[scheduler][progress_.graph_ready_tails[scheduler]++] = index;
  progress_.unpublished |= 1U << kGraphQueues;
}

void Resolver::start_nodes(std::uint32_t frame) {
  if (run_->frames[frame].nodes_left == 0)
    mark_over(run_->frames[frame].call);
  else
    release_list(run_->frames[frame].first_root);
}

}  // namespace lockstep
