#pragma once

#include <vector>

#include "props/run/lowered_view.h"
#include "runtime/build/orchestration.h"

namespace lockstep::props {

// A program as an orchestration for the runtime, with its names already looked up. It judges
// nothing but unknown kernel names: every other verdict is the runtime's.
class LoweredProgram {
 public:
  // The program must outlive it. It suits any worker whose kernels have the ids that they have in
  // `kernels`.
  LoweredProgram(const Program& program, const KernelTable& kernels);

  // For a run whose arguments are HostTensors or declarations_of() the program. It borrows this
  // object, and serves one run at a time.
  [[nodiscard]] Orchestrate orchestration() {
    return [this](Orchestration& graph) { orchestrate(graph); };
  }

 private:
  struct Arg {
    LoweredViews::Handle view;
    Access access;
  };
  struct Task {
    const KernelTask* source;
    MixKernels kernels;
    std::uint32_t first_arg;
    std::uint32_t end_arg;
    // The first name that is not a kernel's, or null.
    const std::string* unknown_kernel;
  };

  void orchestrate(Orchestration& graph);
  void submit_scope(Orchestration& graph, const Scope& scope);
  void submit_task(Orchestration& graph);

  const Program& program_;
  LoweredViews views_;
  std::vector<Arg> args_;
  std::vector<Task> tasks_;
  std::vector<std::vector<TaskIndex>> after_;

  // Of the run in progress.
  std::vector<lockstep::Tensor> tensors_;
  std::vector<TaskId> submitted_;
  std::size_t arguments_taken_ = 0;
};

}  // namespace lockstep::props
