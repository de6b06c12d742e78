#pragma once

#include <functional>

#include "runtime/bench/resident.h"
#include "runtime/bench/workload.h"
#include "runtime/kernel/builtins.h"

namespace lockstep::bench {

// Replays of built-in kernels on resident tensors, so that the time is nearly all theirs.
class BuiltinRun : public Timed {
 public:
  using Submit = std::function<void(Orchestration&, const Builtins&)>;

  // Borrows the arguments and their contents.
  BuiltinRun(const RunArgs& args, const Submit& submit, std::uint32_t threads)
      : options_{.threads = threads},
        resident_(worker_.device(), args),
        orchestrate_([submit, kernels = or_throw(register_builtins(worker_.kernels()))](
                         Orchestration& graph) { submit(graph, kernels); }) {}

  void run() override { resident_.run_or_replay(worker_, orchestrate_, options_); }
  void copy_back() const { resident_.copy_back(); }

 private:
  Worker worker_;
  RunOptions options_;
  ResidentCopies resident_;
  Orchestrate orchestrate_;
};

}  // namespace lockstep::bench
