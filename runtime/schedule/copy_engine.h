#pragma once

#include <utility>

#include "runtime/schedule/shared.h"

namespace lockstep {

// A copy that a kernel has asked for. Its address is the event that the task waits on.
struct Transfer {
  ElementCopy copy;
  std::uint32_t task = 0;
  Transfer* next = nullptr;
};

// Hands transfers from one actor to one other.
class TransferList {
 public:
  void clear() { first_.initialize(nullptr); }

  template <Environment Env>
  void push(Env& env, Transfer& transfer) {
    do {
      transfer.next = env.load(first_);
    } while (!env.replace(first_, transfer.next, &transfer));
  }

  template <Environment Env, class Receive>
  void drain(Env& env, const Receive& receive) {
    if (env.load(first_) == nullptr) return;
    for (Transfer* transfer = env.exchange(first_, nullptr); transfer != nullptr;) {
      receive(*std::exchange(transfer, transfer->next));
    }
  }

 private:
  Shared<Transfer*> first_{};
};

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

 private:
  static void perform(const ElementCopy& copy);

  Transfer* backlog_ = nullptr;
};

}  // namespace lockstep
