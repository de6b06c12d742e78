#pragma once

#include <map>
#include <vector>

#include "props/run/lowered_view.h"
#include "props/run/lowering.h"
#include "runtime/build/orchestration.h"

namespace lockstep::props {

// A program as an orchestration for the runtime, with its names already looked up. It judges only
// what the runtime cannot see: unknown kernel names, a call's numbers of arguments and scalars, and
// recursion. Every other verdict is the runtime's.
class LoweredProgram {
 public:
  // The program must outlive it. It suits any worker whose kernels have the ids that they have in
  // `kernels`. Only a valid program may have a lowering other than the default.
  LoweredProgram(const Program& program, const KernelTable& kernels, const Lowering& lowering = {});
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
    // This many plain tasks of its scope follow each other from here. Only the first of them says
    // so.
    std::uint32_t plain_in_a_row = 0;
    MixKernels kernels;
    // Unless it is kNone, the task has this one kernel, on the lane that the runtime would choose.
    KernelId only_kernel = KernelId::kNone;
    std::array<Access, 3> accesses{Access::kRead, Access::kRead, Access::kRead};
    LoweredBody* callee = nullptr;
    // Why the harness refuses it; empty if it does not.
    std::string fault;
    // For a kernel task: whether it allocates its last argument, and whether it is padded.
    bool makes_output = false;
    bool padded = false;
  };

  // All that is needed to submit the usual task: one block of one kernel, with constant views and
  // scalars.
  struct PlainTask {
    KernelId kernel;
    std::array<LoweredViews::Fixed, 3> views;
    std::uint8_t view_count;
    std::array<Access, 3> accesses;
    // Null for a task with no scalar, name or hint.
    const KernelTask* extras;
  };

  struct LoweredBody {
    const Body* source = nullptr;
    std::vector<LoweredStep> steps;
    std::vector<PlainTask> plain_tasks;
    std::vector<std::vector<TaskIndex>> after;
    // Of its text and that of the graphs that it calls.
    std::optional<std::uint64_t> hash;
    std::vector<bool> made_by_kernels;
    // What it does through each parameter, if calls declare that.
    std::vector<std::optional<Access>> tags;

    [[nodiscard]] bool is_made_by_a_kernel(TensorIndex index) const {
      return !made_by_kernels.empty() && made_by_kernels[std::to_underlying(index)];
    }
  };

  // Of a body that is being submitted.
  struct Progress {
    std::vector<lockstep::Tensor> tensors;
    std::vector<TaskId> tasks;
  };

  void lower(const Body& body, const KernelTable& kernels, LoweredBody& lowered);
  // `next` is the scope's first step among the body's, and is moved past its last.
  void find_plain_tasks(const Scope& scope, LoweredBody& lowered, std::size_t& next);
  std::optional<PlainTask> as_plain(const KernelTask& task, const LoweredStep& step,
                                    const Body& body);
  std::uint64_t hash_of(LoweredBody& graph, std::size_t depth);
  // Those of the graphs that it calls must be known.
  static void derive_tags(LoweredBody& graph);

  Lowering lowering_;
  LoweredViews views_;
  std::vector<LoweredViews::Handle> handles_;
  std::map<std::string_view, LoweredBody> graphs_;
  LoweredBody top_level_;
  Progress progress_;  // Of the top level, kept so that a warm run allocates nothing.
};

}  // namespace lockstep::props
