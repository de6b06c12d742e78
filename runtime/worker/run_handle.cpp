#include "runtime/worker/run_handle.h"

#include "runtime/worker/run_queue.h"

namespace lockstep {

RunHandle& RunHandle::operator=(RunHandle&& other) noexcept {
  const RunHandle replaced(std::exchange(outcome_, std::move(other.outcome_)));
  return *this;
}

RunHandle::~RunHandle() {
  if (outcome_ != nullptr) outcome_->wait();
}

bool RunHandle::done() const { return outcome_ == nullptr || outcome_->wait_for({}); }

Result<RunReport> RunHandle::wait() const {
  if (outcome_ == nullptr)
    return fail(ErrorCode::kInvalidState, "the run's handle has been moved elsewhere");
  outcome_->wait();
  return outcome_->result();
}

std::optional<Result<RunReport>> RunHandle::wait(std::chrono::nanoseconds timeout) const {
  if (outcome_ != nullptr && !outcome_->wait_for(timeout)) return std::nullopt;
  return wait();
}

}  // namespace lockstep
