#pragma once

#include <map>
#include <vector>

#include "props/run/lowered_view.h"
#include "runtime/build/orchestration.h"

namespace lockstep::props {

// A program as an orchestration for the runtime, with its names already looked up. It judges only
// what the runtime cannot see: unknown kernel names, a call's numbers of arguments and scalars, and
// recursion. Every other verdict is the runtime's.
class LoweredProgram {
 public:
  // The program must outlive it. It suits any worker whose kernels have the ids that they have in
  // `kernels`.
  LoweredProgram(const Program& program, const KernelTable& kernels);
  LoweredProgram(const LoweredProgram&) = delete;
  LoweredProgram& operator=(const LoweredProgram&) = delete;
  ~LoweredProgram() = default;

  // For a run whose arguments are the program's HostTensors, or its declarations_of(). It borrows
  // this object, and serves one run at a time.
  [[nodiscard]] Orchestrate orchestration();

 private:
  class Submission;
  struct LoweredBody;

  // A step other than a scope.
  struct LoweredStep {
    // Its views follow this one, in the order of for_each_view.
    std::uint32_t first_view = 0;
    MixKernels kernels;
    std::array<Access, 3> accesses{Access::kRead, Access::kRead, Access::kRead};
    LoweredBody* callee = nullptr;
    // Why the harness refuses it; empty if it does not.
    std::string fault;
  };

  struct LoweredBody {
    const Body* source = nullptr;
    std::vector<LoweredStep> steps;
    std::vector<std::vector<TaskIndex>> after;
    // Of its text and that of the graphs that it calls.
    std::optional<std::uint64_t> hash;
  };

  // Of a body that is being submitted.
  struct Progress {
    std::vector<lockstep::Tensor> tensors;
    std::vector<TaskId> tasks;
  };

  void lower(const Body& body, const KernelTable& kernels, LoweredBody& lowered);
  static std::uint64_t hash_of(LoweredBody& graph, std::size_t depth);

  LoweredViews views_;
  std::vector<LoweredViews::Handle> handles_;
  std::map<std::string_view, LoweredBody> graphs_;
  LoweredBody top_level_;
  Progress progress_;  // Of the top level, kept so that a warm run allocates nothing.
};

}  // namespace lockstep::props
