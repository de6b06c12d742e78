#pragma once

#include "fuzz/api/session.h"

namespace lockstep::fuzz::api {

// Where a mistake is made: an orchestration, or a graph's body.
struct Stage {
  const Session& session;
  Submitter& graph;
  // The same whenever the mistake is made again.
  props::Choices choices;
  // "data", an INOUT u32[4, 6] whose contents do not matter, and "input", an IN u32[4] that holds
  // 100, 200, 300 and 400.
  Tensor data;
  Tensor input;
  // From an earlier build.
  Tensor stale_tensor;
  TaskId stale_task;

  // Half of the time, a mistake stops just short.
  bool errs() { return choices.percent(50); }
  Submitted noop(const TaskArgs& args) { return graph.submit(session.noop, args); }
};

// Makes its calls, and says how the run must end.
using Mistake = Verdict (*)(Stage&);

[[nodiscard]] std::span<const Mistake> task_mistakes();
[[nodiscard]] std::span<const Mistake> graph_mistakes();
// These need the stage to be an Orchestration with three tensors and one scalar.
[[nodiscard]] std::span<const Mistake> orchestration_mistakes();

}  // namespace lockstep::fuzz::api
