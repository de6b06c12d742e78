#pragma once

#include <cstddef>
#include <functional>

namespace lockstep {

// A stack on which a function can stop midway and go on later, on any thread, one at a time.
class Fiber {
 public:
  // `job` must not throw. Throws std::bad_alloc if there is no memory for the stack.
  explicit Fiber(std::function<void()> job);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  // The job must not be stopped midway.
  ~Fiber();

  // Goes on with the job, or starts it again if it has returned. True when it returns.
  bool resume();
  // Called by the job: makes resume() return false.
  void suspend();

 private:
  // One side of a switch, with what the sanitizers must be told about it.
  struct Side {
    void* context = nullptr;
    const void* stack = nullptr;
    std::size_t stack_bytes = 0;
    void* fake_stack = nullptr;
    void* tsan_fiber = nullptr;
  };

  void switch_between(Side& from, Side& to);
  void arrive(Side& at, Side& from, void* context);

  std::function<void()> job_;
  void* mapping_ = nullptr;
  Side inside_;
  Side outside_;
  bool returned_ = false;
};

}  // namespace lockstep
