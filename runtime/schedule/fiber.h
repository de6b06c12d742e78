#pragma once

#include <functional>

namespace lockstep {

// A stack on which a function can stop midway and go on later, on any thread, one at a time.
// Mapping a stack costs as much as a small run, so the process keeps up to 256 spare ones.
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
  class Stack;

  std::function<void()> job_;
  Stack* stack_;
};

}  // namespace lockstep
