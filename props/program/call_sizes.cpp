#include "props/program/call_sizes.h"

#include <algorithm>

#include "props/program/limits.h"
#include "props/program/walk.h"

namespace lockstep::props {

CallSize CallSizes::of(const Body& body, std::size_t depth) {
  if (depth > kMaxCallDepth) return {.end = CallSize::End::kTooDeep};
  const auto [entry, is_new] =
      known_.try_emplace(&body, CallSize{.end = CallSize::End::kRecursion});
  if (!is_new && depth + entry->second.depth <= kMaxCallDepth) return entry->second;

  CallSize size;
  for_each_step(body.root, [&](const Step& step) {
    if (step_as<Task>(step) != nullptr) ++size.tasks;
    const auto* call = std::get_if<GraphCall>(&step);
    if (call == nullptr || size.end != CallSize::End::kReached) return;
    const CallSize inner = of(graphs_.at(call->graph), depth + 1);
    size = {size.tasks + inner.tasks, std::max(size.depth, inner.depth + 1), inner.end};
  });
  size.tasks = std::min(size.tasks, kMaxExpandedTasks + 1);
  if (size.end == CallSize::End::kReached) {
    known_[&body] = size;
  } else {
    known_.erase(&body);
  }
  return size;
}

}  // namespace lockstep::props
