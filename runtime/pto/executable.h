// Compiled sources of the reference's style, made ready to run on a worker.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "runtime/pto/session.h"
#include "runtime/worker/worker.h"

namespace lockstep::pto {

struct Objects {
  // For messages.
  std::string name;
  std::filesystem::path orchestration;
  std::string entry;
  std::vector<KernelObject> kernels;
};

// Such sources declare loosely, so the runtime is told that everything is initialised and may be
// written: each tensor is staged as INOUT from a copy, and what is undefined holds a poison. That
// leaves the verdict to what really happens; see run_and_settle().
//
// Use it from one thread at a time. The user's code runs in this process, and may end it.
class Executable {
 public:
  // Registers the kernels. `callers` has host tensors, and each scalar's bits are passed as they
  // are. The worker, the tensors' memory and the monitor, if any, must outlive the result.
  [[nodiscard]] static Result<std::unique_ptr<Executable>> load(Worker& worker,
                                                                const Objects& objects,
                                                                RunArgs callers,
                                                                Monitor* monitor = nullptr);

  // Fills the copies afresh. Each run needs it first, since results are copied back into them.
  void stage(const Poisoning& poisoning = {});
  // For Worker::run(), or anything else that takes a program. They borrow this object.
  [[nodiscard]] const RunArgs& args() const { return staged_; }
  [[nodiscard]] Orchestrate orchestration();

  // Messages below this level are dropped, and the rest go to standard error. kWarn at first.
  abi::LogLevel least_logged = abi::LogLevel::kWarn;
  // Off at first, since Observations::boundaries grows with the run.
  bool keeps_boundaries = false;

  [[nodiscard]] Worker& worker() const { return worker_; }
  [[nodiscard]] const RunArgs& callers() const { return callers_; }
  [[nodiscard]] Kernels& kernels() const { return *kernels_; }
  // Of the last run.
  [[nodiscard]] const Observations& observed() const { return observed_; }

 private:
  Executable(Worker& worker, RunArgs callers, Monitor* monitor);

  [[nodiscard]] Status load_orchestration(const Objects& objects);

  Worker& worker_;
  RunArgs callers_;
  std::vector<Direction> directions_;
  std::vector<std::vector<std::byte>> copies_;
  RunArgs staged_;
  std::shared_ptr<Kernels> kernels_;
  LoadedOrchestration code_{};
  Poisoning poisoning_;
  Observations observed_;
};

}  // namespace lockstep::pto
