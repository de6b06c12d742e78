#pragma once

#include "runtime/schedule/phase_log.h"

namespace lockstep {

// A scheduler's share of Graph Execution. It expands the calls that it is given, a few nodes per
// step and possibly long before they may start, and activates each once it is both ready and
// expanded. Until then the call's nodes are this scheduler's alone.
class GraphExpander {
 public:
  void begin(RunState& run, std::uint32_t scheduler) {
    *this = GraphExpander();
    run_ = &run;
    scheduler_ = scheduler;
  }

  // Activates at most one call, and returns whether it did.
  template <Environment Env>
  bool step(Env& env, PhaseLog& phases) {
    SharedHeader& header = *run_->header;
    // In this order, a call that is ready is also known to need expanding.
    header.to_activate[scheduler_].drain(env, [this](Frame& frame) { ready_.push(frame); });
    header.to_expand[scheduler_].drain(env, [this](Frame& frame) { unexpanded_.push(frame); });
    if (unexpanded_.front() != nullptr) {
      phases.count(env);
      if (expand_some(*unexpanded_.front())) unexpanded_.pop();
    }
    const bool activates = ready_.front() != nullptr && ready_.front()->nodes_left != kNoIndex;
    if (activates) {
      phases.count(env);
      ready_.front()->begin_temporaries();
      header.activated.push(env, ready_.pop());
    } else if (ready_.front() != nullptr) {
      run_->reach(Probe::kCallReadyBeforeExpanded);
    }
    if (unexpanded_.front() != nullptr || ready_.front() != nullptr) env.wake_schedulers();
    phases.end(env, Phase::kGraphPrepare);
    return activates;
  }

 private:
  static constexpr std::uint32_t kNodesPerStep = 32;

  // Returns whether the frame is now fully expanded, which sets its `nodes_left`.
  bool expand_some(Frame& frame);

  RunState* run_ = nullptr;
  std::uint32_t scheduler_ = 0;
  Backlog<Frame, &Frame::next_to_expand> unexpanded_;
  Backlog<Frame, &Frame::next_to_start> ready_;
  // Of the first unexpanded call.
  std::uint32_t nodes_expanded_ = 0;
};

}  // namespace lockstep
