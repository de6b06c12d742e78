#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "runtime/worker/run_handle.h"

namespace lockstep {

using QueuedRun = std::move_only_function<Result<RunReport>()>;

// How a queued run ended. One thread records and then publishes it, and any may wait.
class RunOutcome {
 public:
  void record(QueuedRun run) noexcept;
  void publish();

  void wait();
  [[nodiscard]] bool wait_for(std::chrono::nanoseconds timeout);
  // Only once it is published. Throws what the run threw.
  [[nodiscard]] Result<RunReport> result() const;

 private:
  std::mutex mutex_;
  std::condition_variable published_;
  bool is_published_ = false;
  Result<RunReport> result_;
  std::exception_ptr exception_;
};

// Calls runs one at a time, in order, on a thread that the first of them starts. Push from one
// thread at a time. The destructor waits for them all.
class RunQueue {
 public:
  RunQueue() = default;
  RunQueue(const RunQueue&) = delete;
  RunQueue& operator=(const RunQueue&) = delete;
  ~RunQueue();

  // A failure queues nothing.
  [[nodiscard]] Result<RunHandle> push(QueuedRun run);

  [[nodiscard]] bool is_idle() const { return in_flight_ == 0; }
  // Whether runs are in flight that another thread pushed. The caller may be one of their kernels.
  [[nodiscard]] bool is_busy_for_another_thread() const {
    return !is_idle() && pusher_ != std::this_thread::get_id();
  }
  void wait_until_at_most(std::size_t runs);

 private:
  struct Entry {
    QueuedRun run;
    std::shared_ptr<RunOutcome> outcome;
  };

  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  // The one that is executing comes first.
  std::list<Entry> entries_;
  std::atomic<std::size_t> in_flight_ = 0;
  std::atomic<std::thread::id> pusher_;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace lockstep
