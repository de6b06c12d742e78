#include "runtime/worker/run_queue.h"

#include <algorithm>
#include <system_error>

namespace lockstep {

void RunOutcome::record(QueuedRun run) noexcept {
  try {
    result_ = or_out_of_memory([&] { return run(); });
  } catch (...) {
    exception_ = std::current_exception();
  }
}

void RunOutcome::publish() {
  const std::scoped_lock lock(mutex_);
  is_published_ = true;
  published_.notify_all();
}

void RunOutcome::wait() {
  std::unique_lock lock(mutex_);
  published_.wait(lock, [this] { return is_published_; });
}

bool RunOutcome::wait_for(std::chrono::nanoseconds timeout) {
  // A longer one would overflow the clock.
  constexpr std::chrono::nanoseconds kLongest = std::chrono::years(100);
  std::unique_lock lock(mutex_);
  if (timeout.count() <= 0) return is_published_;
  return published_.wait_for(lock, std::min(timeout, kLongest), [this] { return is_published_; });
}

Result<RunReport> RunOutcome::result() const {
  if (exception_) std::rethrow_exception(exception_);
  return or_out_of_memory([this] { return result_; });
}

RunQueue::~RunQueue() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

Result<RunHandle> RunQueue::push(QueuedRun run) {
  auto outcome = std::make_shared<RunOutcome>();
  try {
    if (!thread_.joinable()) thread_ = std::thread([this] { serve(); });
  } catch (const std::system_error& error) {
    return fail(ErrorCode::kOutOfMemory,
                std::string("cannot start the worker's thread: ") + error.what());
  }
  const std::scoped_lock lock(mutex_);
  entries_.push_back({std::move(run), outcome});
  pusher_ = std::this_thread::get_id();
  ++in_flight_;
  changed_.notify_all();
  return RunHandle(std::move(outcome));
}

void RunQueue::wait_until_at_most(std::size_t runs) {
  // Even when idle, the last outcome is published only once the lock is free.
  if (!thread_.joinable()) return;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return entries_.size() <= runs; });
}

void RunQueue::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return is_closing_ || !entries_.empty(); });
    if (entries_.empty()) return;
    Entry& entry = entries_.front();
    lock.unlock();
    entry.outcome->record(std::move(entry.run));
    lock.lock();
    // First, so that any thread that sees the last run done may use the worker.
    --in_flight_;
    entry.outcome->publish();
    entries_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace lockstep
