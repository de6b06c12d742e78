#pragma once

#include <functional>

#include "runtime/bench/resident.h"
#include "runtime/bench/workload.h"
#include "runtime/kernel/builtins.h"

namespace lockstep::bench {

// Whole runs of built-in kernels on resident tensors, so that staging is no part of the time.
class BuiltinRun : public Timed {
 public:
  using Submit = std::function<void(Orchestration&, const Builtins&)>;

  // Borrows the arguments and their contents.
  BuiltinRun(const RunArgs& args, const Submit& submit, std::uint32_t threads)
      : options_{.threads = threads},
        resident_(worker_.device(), args),
        orchestrate_([submit, kernels = or_throw(register_builtins(worker_.kernels()))](
                         Orchestration& graph) { submit(graph, kernels); }) {}

  void run() override { or_throw(worker_.run(resident_.args(), orchestrate_, options_)); }
  void copy_back() const { resident_.copy_back(); }

 private:
  Worker worker_;
  RunOptions options_;
  ResidentCopies resident_;
  Orchestrate orchestrate_;
};

}  // namespace lockstep::bench
