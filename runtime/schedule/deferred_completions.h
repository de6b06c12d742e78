#pragma once

#include <bit>
#include <vector>

#include "runtime/schedule/run_state.h"

namespace lockstep {

// The resolver's end of the mailbox: the conditions that tasks and graph nodes still wait for.
class DeferredCompletions {
 public:
  struct CounterWait {
    std::uint32_t* counter;
    std::uint32_t expected;
    TaskState* task;
  };

  void begin(RunState& run) {
    run_ = &run;
    counter_waits_.clear();
    copies_ = 0;
  }

  // Takes in new conditions, and calls met(task) for each that now holds. After a failure it only
  // empties the mailbox.
  template <Environment Env, class Met>
  void poll(Env& env, const Met& met) {
    if (run_->mailbox.drain(env, [&](const Mailbox::Message& message) {
          Status received = run_->has_failed(env)
                                ? Status()
                                : or_out_of_memory([&] { return receive(env, message); });
          if (!received)
            run_->fail(env, {task_of(message), std::nullopt, std::move(received).error()});
        })) {
      // A scheduler may be waiting for room.
      env.wake_schedulers();
    }
    if (copies_ != 0) {
      run_->copy_engine.finished.drain(env, [&](Transfer& transfer) {
        --copies_;
        met(*transfer.task);
        env.store(transfer.is_over, 1);
      });
    }
    for (std::size_t index = 0; index < counter_waits_.size();) {
      const CounterWait wait = counter_waits_[index];
      if (env.load_counter(*wait.counter) < wait.expected) {
        ++index;
        continue;
      }
      counter_waits_[index] = counter_waits_.back();
      counter_waits_.pop_back();
      met(*wait.task);
    }
  }

  [[nodiscard]] std::span<const CounterWait> counter_waits() const { return counter_waits_; }

 private:
  static TaskState* task_of(const Mailbox::Message& message) {
    return std::bit_cast<TaskState*>(message.task);
  }

  template <Environment Env>
  [[gnu::noinline]] Status receive(Env& env, const Mailbox::Message& message) {
    const CompletionCodec& codec = run_->arch.completions;
    const Completion condition = codec.decode(message.entry.data());
    const bool known =
        condition.type == CompletionType::kCounter || condition.type == CompletionType::kCopyEvent;
    if (message.entry_bytes != codec.entry_bytes || !known || condition.address == 0) {
      return fail(ErrorCode::kDeviceFault, "its mailbox entry is malformed");
    }
    if (condition.type == CompletionType::kCounter) {
      counter_waits_.push_back({std::bit_cast<std::uint32_t*>(condition.address),
                                condition.expected_value, task_of(message)});
    } else {
      Transfer& transfer = *std::bit_cast<Transfer*>(condition.address);
      transfer.task = task_of(message);
      ++copies_;
      run_->copy_engine.requested.push(env, transfer);
      env.wake_copy_engine();
    }
    return {};
  }

  RunState* run_ = nullptr;
  std::vector<CounterWait> counter_waits_;
  // With the copy engine.
  std::uint64_t copies_ = 0;
};

}  // namespace lockstep
