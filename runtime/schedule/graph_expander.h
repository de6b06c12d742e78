#pragma once

#include "runtime/schedule/run_state.h"

namespace lockstep {

// A scheduler's share of Graph Execution. It expands the calls in its prepare queue, a few nodes
// per step and possibly long before they may start, and activates each call in its graph-ready
// queue once that call is expanded. Until then the call's nodes are this scheduler's alone.
class GraphExpander {
 public:
  void begin(RunState& run, std::uint32_t scheduler) {
    *this = GraphExpander();
    run_ = &run;
    scheduler_ = scheduler;
  }

  // Calls activated(frame) for at most one call.
  template <Environment Env, class Activated>
  void step(Env& env, const Activated& activated) {
    const std::uint32_t to_prepare = env.load(run_->header->prepare_tails[scheduler_]);
    if (prepared_ < to_prepare && expand_some(run_->prepare[scheduler_][prepared_])) ++prepared_;
    const std::uint32_t ready = env.load(run_->header->graph_ready_tails[scheduler_]);
    if (activated_ < ready) {
      const std::uint32_t index = run_->graph_ready[scheduler_][activated_];
      const Frame& frame = run_->frames[index];
      if (frame.nodes_left != kNoIndex) {
        frame.fill_temporaries();
        ++activated_;
        activated(index);
      }
    }
    if (prepared_ < to_prepare || activated_ < ready) env.wake_schedulers();
  }

 private:
  static constexpr std::uint32_t kNodesPerStep = 32;

  // Returns whether the frame is now fully expanded, which sets its `nodes_left`.
  bool expand_some(std::uint32_t index);
  void bind_boundary(const Frame& frame);

  RunState* run_ = nullptr;
  std::uint32_t scheduler_ = 0;
  std::uint32_t prepared_ = 0;
  std::uint32_t activated_ = 0;
  // Of the call at the front of the prepare queue.
  std::uint32_t nodes_expanded_ = 0;
};

}  // namespace lockstep
