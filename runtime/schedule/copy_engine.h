#pragma once

#include <utility>

#include "runtime/schedule/handoff_list.h"

namespace lockstep {

struct TaskState;

// A copy that a kernel has asked for. Its address is the event that the task waits on.
struct Transfer {
  ElementCopy copy;
  TaskState* task = nullptr;
  Transfer* next = nullptr;
  // Set by the resolver, as its last touch. The core that asked may then use this again.
  Shared<std::uint32_t> is_over{};
};

using TransferList = HandoffList<Transfer, &Transfer::next>;

// The actor for the DMA engine. It hears of a copy only after the kernel that asked has returned,
// and makes one per step, out of order, so a consumer that is released early reads old bytes.
class CopyEngine {
 public:
  TransferList requested;
  TransferList finished;

  void begin() {
    requested.clear();
    finished.clear();
    backlog_ = nullptr;
  }

  template <Environment Env>
  void step(Env& env) {
    requested.drain(
        env, [this](Transfer& transfer) { transfer.next = std::exchange(backlog_, &transfer); });
    if (backlog_ == nullptr) return;
    Transfer& transfer = *std::exchange(backlog_, backlog_->next);
    perform(transfer.copy);
    finished.push(env, transfer);
    env.wake_resolver();
    if (backlog_ != nullptr) env.wake_copy_engine();
  }

  static void perform(const ElementCopy& copy);

 private:
  Transfer* backlog_ = nullptr;
};

}  // namespace lockstep
