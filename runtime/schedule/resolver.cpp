#include "runtime/schedule/resolver.h"

#include "runtime/base/sanitizers.h"

namespace lockstep {

void Resolver::begin(RunState& run, std::uint32_t schedulers) {
  run_ = &run;
  schedulers_ = schedulers;
  records_ = run.root != nullptr ? run.root->code->image.tasks : std::span<const TaskRecord>();
  progress_ = {.unfinished = size32(records_)};
  deferred_.begin(run);
  intake_.begin(run);
  early_.begin(run, schedulers);
  phases_.begin(run, run.activity != nullptr ? &run.activity->resolver : nullptr);
}

bool Resolver::predicate_holds(const TaskState& task) {
  const Frame& frame = *task.frame;
  const ArgRecord& operand = frame.args_of(*task.record).back();
  const ScalarRecord& constant =
      frame.scalars_of(*task.record).back().resolve(frame.place.boundary_scalars);
  return compare_element(frame.address_of(operand), frame.dtype_of(operand), task.record->predicate,
                         constant.value());
}

void Resolver::offer_early(StreamedTask& task) {
  const TaskRecord& record = *task.record;
  if (record.lane_mask() == 0 || record.blocks != 1 || record.predicate != Comparison::kAlways ||
      task.berth != StreamedTask::kNoBerth ||
      task.producers_left >= kMostProducersForEarlyDispatch) {
    return;
  }
  for (std::uint32_t edge = 0; edge < task.producers_left; ++edge) {
    const TaskState* producer = unfinished_producer(task, edge);
    if (producer != nullptr && !is_under_way(*producer)) return;
  }
  early_.offer(task);
}

void Resolver::release_streamed(StreamedTask& task) {
  task.released = true;
  if (task.berth != StreamedTask::kNoBerth)
    early_.release(task);
  else
    enqueue(task);
  if (!task.allows_early_dispatch) return;
  for (TaskState* waiter = task.first_waiter; waiter != nullptr; waiter = waiter->next)
    offer_early(as_streamed(*waiter));
}

void Resolver::open_frame(TaskState& call) {
  Frame& frame = callee_frame(call);
  // A streamed call brings its frame with it.
  if (const Frame& caller = *call.frame; !caller.is_streamed()) {
    const LinkedCall& link = caller.linkage->call_of(*caller.code, *call.record);
    const FramePlace& from = caller.place;
    frame = Frame::of(*caller.linkage, caller.linkage->images[link.callee],
                      {from.tasks + link.first_task, from.buffers + link.first_buffer,
                       from.boundary_scalars + link.first_scalar,
                       from.heap + caller.code->image.calls[call.record->call()].heap_offset,
                       from.first_number + link.first_task},
                      &call);
  }
  frame.scheduler = ++progress_.frames_opened % schedulers_;
  progress_.to_expand.push(frame);
}

void Resolver::release_call(TaskState& call) {
  note(call, Milestone::kCallStarted);
  if (call.frame->call != nullptr) open_frame(call);
  progress_.to_activate.push(callee_frame(call));
}

void Resolver::start_nodes(Frame& frame) {
  if (frame.nodes_left != 0) {
    release_list(frame.first_root);
    return;
  }
  run_->reach(Probe::kEmptyGraph);
  end_call(frame);
}

void Resolver::end_call(const Frame& frame) {
  if (run_->ends_temporaries) mark_dead({frame.place.heap, frame.code->image.heap_bytes});
  progress_.over.push(*frame.call);
}

}  // namespace lockstep
