#pragma once

#include "props/oracles/buffer_lives.h"
#include "props/oracles/results.h"
#include "props/oracles/trial.h"
#include "props/run/host_tensors.h"
#include "props/run/lowered_program.h"

namespace lockstep::props {

// A program that is ready to run on any RigWorker. The program must outlive it.
struct Subject {
  Subject(const Program& program, const KernelTable& kernels, const Lowering& lowering)
      : tensors(program), lowered(program, kernels, lowering) {}

  HostTensors tensors;
  LoweredProgram lowered;
};

// What one run did.
struct Observation {
  RunResult result;
  // Empty if it failed.
  RunReport report;
  // Whether it failed, and yet changed a tensor on the host.
  bool copied_back = false;
  bool driver_call_failed = false;
  // For a streamed run, whether or not it failed.
  RingUse rings;
  ScheduleLog log;
  // Empty unless it was seeded and traced.
  std::vector<ArgumentAddress> addresses;
};

// A worker with the built-in and padded kernels, whose driver fails when it is told to.
class RigWorker {
 public:
  using Launch = std::function<Result<RunReport>(const RunArgs&, const RunOptions&)>;

  explicit RigWorker(const Arch& arch);
  RigWorker(const RigWorker&) = delete;
  RigWorker& operator=(const RigWorker&) = delete;
  ~RigWorker() = default;

  [[nodiscard]] Worker& worker() { return worker_; }

  // Starts from the tensors' first contents. `launch`, if given, takes the place of running the
  // subject's orchestration.
  [[nodiscard]] Observation observe(Subject& subject, const PlannedRun& run,
                                    const Launch& launch = {});

 private:
  bool fails(DriverCall call);

  // Counts down to the failure, and ends with it.
  std::optional<DriverFault> fault_;
  Worker worker_;
};

}  // namespace lockstep::props
