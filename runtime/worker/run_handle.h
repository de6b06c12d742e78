#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "runtime/base/error.h"
#include "runtime/execute/options.h"

namespace lockstep {

class RunOutcome;

// A submitted run. It may outlive its worker, and any thread may use it but those of the run's own
// orchestration and kernels. Ending it, or assigning to it, waits for the run, so that a run never
// outlives tensors that were declared before its handle.
class RunHandle {
 public:
  explicit RunHandle(std::shared_ptr<RunOutcome> outcome) : outcome_(std::move(outcome)) {}
  RunHandle(RunHandle&& other) noexcept = default;
  RunHandle& operator=(RunHandle&& other) noexcept;
  ~RunHandle();

  // Whether the run has ended, as have all before it, and its results are copied back.
  [[nodiscard]] bool done() const;
  // What Worker::run() would have given or thrown, as often as it is asked.
  [[nodiscard]] Result<RunReport> wait() const;
  // Nothing if the run is not done in time. It goes on.
  [[nodiscard]] std::optional<Result<RunReport>> wait(std::chrono::nanoseconds timeout) const;

 private:
  // Null after a move.
  std::shared_ptr<RunOutcome> outcome_;
};

}  // namespace lockstep
