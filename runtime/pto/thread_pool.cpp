#include "runtime/pto/thread_pool.h"

namespace lockstep::pto {

ThreadPool::Batch::Batch(ThreadPool& pool, std::size_t count, std::function<void(std::size_t)> job)
    : pool_(pool), job_(std::move(job)), unfinished_(count) {
  const std::scoped_lock lock(pool.mutex_);
  while (pool.idle_.size() < count) {
    pool.idle_.reserve(pool.seats_.size() + 1);
    Seat& seat = pool.seats_.emplace_back();
    seat.thread = std::thread([&pool, &seat] { pool.serve(seat); });
    pool.idle_.push_back(&seat);
  }
  for (std::size_t index = 0; index < count; ++index) {
    Seat& seat = *pool.idle_.back();
    pool.idle_.pop_back();
    seat.batch = this;
    seat.index = index;
    seat.wake.notify_one();
  }
}

ThreadPool::Batch::~Batch() {
  std::unique_lock lock(pool_.mutex_);
  finished_.wait(lock, [this] { return unfinished_ == 0; });
}

bool ThreadPool::Batch::done() const {
  const std::scoped_lock lock(pool_.mutex_);
  return unfinished_ == 0;
}

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  for (Seat& seat : seats_) {
    seat.wake.notify_one();
    if (seat.thread.joinable()) seat.thread.join();
  }
}

std::size_t ThreadPool::size() const {
  const std::scoped_lock lock(mutex_);
  return seats_.size();
}

void ThreadPool::serve(Seat& seat) {
  std::unique_lock lock(mutex_);
  while (true) {
    seat.wake.wait(lock, [&] { return seat.batch != nullptr || stopping_; });
    if (seat.batch == nullptr) return;
    lock.unlock();
    seat.batch->job_(seat.index);
    lock.lock();
    if (--seat.batch->unfinished_ == 0) seat.batch->finished_.notify_one();
    seat.batch = nullptr;
    idle_.push_back(&seat);
  }
}

}  // namespace lockstep::pto
