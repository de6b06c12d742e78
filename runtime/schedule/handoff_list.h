#pragma once

#include <utility>

#include "runtime/schedule/shared.h"

namespace lockstep {

// A first-in, first-out list through a link in its items, for one actor's own use.
template <class T, T* T::* kNext>
class Backlog {
 public:
  [[nodiscard]] T* front() const { return first_; }

  void push(T& item) {
    item.*kNext = nullptr;
    (first_ == nullptr ? first_ : last_->*kNext) = &item;
    last_ = &item;
  }
  T& pop() { return *std::exchange(first_, first_->*kNext); }

 private:
  T* first_ = nullptr;
  T* last_ = nullptr;
};

// Hands items from any actors to one, in order. It never fills, since the link is in the item. The
// receiver takes all of them at once, so a sender that meets the same head again is still right.
template <class T, T* T::* kNext>
class HandoffList {
 public:
  void clear() { newest_.initialize(nullptr); }

  // This is the sender's last touch of the item.
  template <Environment Env>
  void push(Env& env, T& item) {
    do {
      item.*kNext = env.load(newest_);
    } while (!env.replace(newest_, item.*kNext, &item));
  }

  template <Environment Env, class Receive>
  void drain(Env& env, const Receive& receive) {
    if (env.load(newest_) == nullptr) return;
    T* oldest = nullptr;
    for (T* item = env.exchange(newest_, nullptr); item != nullptr;) {
      T* older = std::exchange(item->*kNext, oldest);
      oldest = std::exchange(item, older);
    }
    while (oldest != nullptr) receive(*std::exchange(oldest, oldest->*kNext));
  }

 private:
  Shared<T*> newest_{};
};

}  // namespace lockstep
