#include "conformance/check/order.h"

#include <algorithm>

namespace lockstep::conformance {

Order::Order(const FlatGraph& graph)
    : Order(graph, [&graph](std::uint32_t task) {
        return graph.frame_of(task).image->producers_of(*graph.task(task).record);
      }) {}

Order::Order(const FlatGraph& graph, const Producers& producers) {
  std::span<const ElementWait> waits = graph.build().labels.element_waits;
  // What the orchestration has waited for comes before all that it submits afterwards.
  std::uint32_t last_wait = kNoIndex;
  for (std::uint32_t position = 0; position < graph.sequence().size(); ++position) {
    const std::uint32_t index = graph.sequence()[position];
    if (index == kNoIndex) {
      for (const ElementWait& wait : take_waits_before(graph.sequence()[position + 1], waits)) {
        if (wait.producer != kNoIndex) edges_.push_back(graph.task(wait.producer).end);
      }
      if (last_wait != kNoIndex) edges_.push_back(last_wait);
      last_wait = position;
      first_edge_.push_back(size32(edges_));
      continue;
    }
    const FlatTask& task = graph.task(index);
    const FlatFrame& frame = graph.frame_of(index);
    if (position == task.start) {
      const std::span<const std::uint32_t> own = producers(index);
      for (const std::uint32_t producer : own)
        edges_.push_back(graph.task(frame.first_task + producer).end);
      if (own.empty() && frame.call != kNoIndex) edges_.push_back(graph.task(frame.call).start);
      if (frame.call == kNoIndex && last_wait != kNoIndex) edges_.push_back(last_wait);
    } else {
      const FlatFrame& callee = graph.frames()[task.callee];
      edges_.push_back(task.start);
      for (const FlatTask& node :
           graph.tasks().subspan(callee.first_task, callee.image->tasks.size())) {
        edges_.push_back(node.end);
      }
    }
    first_edge_.push_back(size32(edges_));
  }
}

std::vector<bool> Order::ordered_with(std::uint32_t position) const {
  std::vector<bool> ordered(size());
  ordered[position] = true;
  for (std::uint32_t later = position + 1; later < size(); ++later) {
    ordered[later] = std::ranges::any_of(before(later),
                                         [&](std::uint32_t edge) -> bool { return ordered[edge]; });
  }
  for (std::uint32_t earlier = position + 1; earlier-- > 0;) {
    if (!ordered[earlier]) continue;
    for (const std::uint32_t edge : before(earlier)) ordered[edge] = true;
  }
  return ordered;
}

}  // namespace lockstep::conformance
