// For tests of the oracles: a run that they all accept, whose parts a test may then damage.
#pragma once

#include <algorithm>

#include "arch/a2a3/a2a3.h"
#include "props/oracles/execution.h"
#include "props/oracles/order.h"
#include "props/oracles/results.h"
#include "props/program/test_support.h"
#include "props/run/host_tensors.h"
#include "props/run/lowered_program.h"
#include "runtime/build/host_build.h"

namespace lockstep::props {

class SoundRun : public testing::Test {
 protected:
  // The tasks have one tensor, x, of 2000 ones.
  explicit SoundRun(const std::string& tasks, const std::string& graphs = "")
      : program_(parsed(program_json(tensor_json("x", "f32", "[2000]", "inout", R"("fill": 1)"),
                                     tasks, graphs))) {}

  void SetUp() override {
    Worker worker = worker_with_builtins(kA2a3);
    LoweredProgram lowered(program_, worker.kernels());
    for (GraphCounters& counters : counters_) {
      const HostTensors tensors(program_);
      const Result<RunReport> report =
          worker.run(tensors.args(), lowered.orchestration(), setup_.options);
      ASSERT_TRUE(report) << report.error().message;
      trace_ = report->trace;
      outcome_ = {report->completed, tensors.outputs()};
      counters = report->counters;
    }
    image_ = worker.last_build()->image;
    ASSERT_EQ(order(), std::nullopt);
    ASSERT_EQ(execution(), std::nullopt);
    ASSERT_EQ(check_result(program_, interpret(program_), outcome_), std::nullopt);
  }

  Complaint order() { return check_order(find_conflicts(program_), image_.view()); }
  Complaint execution() {
    Trace sorted = trace_;
    std::ranges::sort(sorted, {}, [](const BlockEvent& event) {
      return std::tuple(event.core, event.start_ns, event.end_ns);
    });
    return check_execution(image_.view(), sorted, setup_);
  }

  Program program_;
  RunSetup setup_{&kA2a3, {.seed = 1, .aicpu_threads = 2, .trace = true}};
  OwnedImage image_;
  Trace trace_;
  Outcome outcome_;
  std::array<GraphCounters, 2> counters_;  // Of the worker's first and second runs.
};

}  // namespace lockstep::props
