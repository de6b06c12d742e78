#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace lockstep::pto {

// Threads for jobs that may wait for each other, so every job gets one at once. They are made when
// first needed, and kept, since kernels hold much thread-local memory. Any thread may call.
class ThreadPool {
 public:
  // Some jobs, running. Its end waits for them.
  class Batch {
   public:
    // Calls job(0) to job(count - 1), which must not throw. If there are not threads enough, it
    // throws std::system_error and starts none.
    Batch(ThreadPool& pool, std::size_t count, std::function<void(std::size_t)> job);
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;
    ~Batch();

    [[nodiscard]] bool done() const;

   private:
    friend class ThreadPool;

    ThreadPool& pool_;
    std::function<void(std::size_t)> job_;
    std::size_t unfinished_;
    std::condition_variable finished_;
  };

  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  [[nodiscard]] std::size_t size() const;

 private:
  struct Seat {
    Batch* batch = nullptr;
    std::size_t index = 0;
    std::condition_variable wake;
    std::thread thread;
  };

  void serve(Seat& seat);

  // Guards all else, batches' counts included.
  mutable std::mutex mutex_;
  std::deque<Seat> seats_;
  // The latest to finish is the next to work.
  std::vector<Seat*> idle_;
  bool stopping_ = false;
};

}  // namespace lockstep::pto
