#include "runtime/schedule/graph_expander.h"

#include <algorithm>

namespace lockstep {

void GraphExpander::bind_boundary(const Frame& frame) {
  const TaskState& call = run_->tasks[frame.call];
  const Frame& caller = run_->frames[call.frame];
  const Image& image = caller.code->image;
  std::ranges::transform(image.args_of(*call.record), frame.buffers,
                         [&](const ArgRecord& arg) { return caller.address_of(arg); });
  std::ranges::transform(
      image.scalars_of(*call.record), frame.boundary_scalars,
      [&](const ScalarRecord& scalar) { return scalar.resolve(caller.boundary_scalars); });
  frame.place_temporaries();
}

bool GraphExpander::expand_some(std::uint32_t index) {
  Frame& frame = run_->frames[index];
  const Image& image = frame.code->image;
  if (nodes_expanded_ == 0) bind_boundary(frame);
  const std::uint32_t nodes = size32(image.tasks);
  for (const std::uint32_t end = std::min(nodes, nodes_expanded_ + kNodesPerStep);
       nodes_expanded_ < end; ++nodes_expanded_) {
    const TaskRecord& record = image.tasks[nodes_expanded_];
    const std::uint32_t node = frame.first_task + nodes_expanded_;
    TaskState& state = run_->tasks[node];
    state.start(record, index);
    // Nothing of this call has run, so the node waits on any one of its producers.
    std::uint32_t& list =
        record.edge_count == 0
            ? frame.first_root
            : run_->tasks[frame.first_task + image.producers_of(record)[--state.producers_left]]
                  .first_waiter;
    state.next_waiter = std::exchange(list, node);
  }
  if (nodes_expanded_ < nodes) return false;
  nodes_expanded_ = 0;
  frame.nodes_left = nodes;
  return true;
}

}  // namespace lockstep
