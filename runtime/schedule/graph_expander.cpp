#include "runtime/schedule/graph_expander.h"

#include <algorithm>

namespace lockstep {
namespace {

void bind_boundary(const Frame& frame) {
  const TaskRecord& call = *frame.call->record;
  const Frame& caller = *frame.call->frame;
  std::ranges::transform(caller.args_of(call), frame.place.buffers,
                         [&](const ArgRecord& arg) { return caller.address_of(arg); });
  std::ranges::transform(
      caller.scalars_of(call), frame.place.boundary_scalars,
      [&](const ScalarRecord& scalar) { return scalar.resolve(caller.place.boundary_scalars); });
  frame.place_temporaries();
}

}  // namespace

bool GraphExpander::expand_some(Frame& frame) {
  const Image& image = frame.code->image;
  if (nodes_expanded_ == 0) bind_boundary(frame);
  const std::uint32_t nodes = size32(image.tasks);
  for (const std::uint32_t end = std::min(nodes, nodes_expanded_ + kNodesPerStep);
       nodes_expanded_ < end; ++nodes_expanded_) {
    const TaskRecord& record = image.tasks[nodes_expanded_];
    TaskState& node = frame.place.tasks[nodes_expanded_];
    node.start(record, frame, frame.place.first_number + nodes_expanded_);
    // Nothing of this call has run, so the node waits on any one of its producers.
    TaskState*& list =
        record.edge_count == 0
            ? frame.first_root
            : frame.place.tasks[image.producers_of(record)[--node.producers_left]].first_waiter;
    node.next = std::exchange(list, &node);
  }
  if (nodes_expanded_ < nodes) return false;
  nodes_expanded_ = 0;
  frame.nodes_left = nodes;
  return true;
}

}  // namespace lockstep
