#pragma once

#include "runtime/schedule/run_state.h"

namespace lockstep {

// One control actor's phases. A phase starts with the first work that it finds, so an idle poll
// reads no clock and leaves no event. Without an Activity each call is one branch, never taken.
class PhaseLog {
 public:
  // `events` is null if the run has no Activity.
  void begin(RunState& run, std::vector<PhaseEvent>* events) {
    run_ = &run;
    events_ = events;
    amount_ = 0;
  }

  [[nodiscard]] bool is_on() const { return events_ != nullptr; }
  // Of the phase under way.
  [[nodiscard]] std::uint64_t start_ns() const { return start_ns_; }

  template <Environment Env>
  void count(Env& env, std::uint32_t amount = 1) {
    if (is_on()) [[unlikely]] {
      if (amount_ == 0 && amount != 0) start_ns_ = env.now_ns();
      amount_ += amount;
    }
  }

  // What was counted since the last end was this phase.
  template <Environment Env>
  void end(Env& env, Phase phase) {
    if (amount_ != 0) [[unlikely]]
      add_event(phase, env.now_ns());
  }

 private:
  [[gnu::noinline]] void add_event(Phase phase, std::uint64_t end_ns) {
    run_->log(*events_, {phase, std::exchange(amount_, 0), start_ns_, end_ns});
  }

  RunState* run_ = nullptr;
  std::vector<PhaseEvent>* events_ = nullptr;
  std::uint32_t amount_ = 0;
  std::uint64_t start_ns_ = 0;
};

}  // namespace lockstep
