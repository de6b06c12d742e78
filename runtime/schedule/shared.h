// The seam between the actors and the executors.
//
// Actors are state machines that never block. Whatever two of them share is a Shared<T>, reached
// only through the executor's Env, which also carries their wake-ups. An actor that is not woken is
// not run, so a lost wake-up shows as a stall.
#pragma once

#include <atomic>
#include <concepts>
#include <cstdint>

#include "runtime/kernel/context.h"

namespace lockstep {

// Has the layout of a T, so that it can lie in device memory.
template <class T>
class Shared {
 public:
  // Only while no other actor can reach it.
  void initialize(T value) { value_ = value; }
  [[nodiscard]] T at_rest() const { return value_; }

 private:
  friend struct AtomicAccess;
  T value_;
};

// Loads acquire and stores release.
struct AtomicAccess {
  template <class T>
  static T load(Shared<T>& cell) {
    return std::atomic_ref(cell.value_).load(std::memory_order_acquire);
  }
  template <class T>
  static void store(Shared<T>& cell, std::type_identity_t<T> value) {
    std::atomic_ref(cell.value_).store(value, std::memory_order_release);
  }
  template <class T>
  static bool replace(Shared<T>& cell, std::type_identity_t<T> expected,
                      std::type_identity_t<T> desired) {
    return std::atomic_ref(cell.value_)
        .compare_exchange_strong(expected, desired, std::memory_order_acq_rel);
  }
  // Both return the new value.
  static std::uint32_t add(Shared<std::uint32_t>& cell, std::uint32_t amount) {
    return std::atomic_ref(cell.value_).fetch_add(amount, std::memory_order_acq_rel) + amount;
  }
  static std::uint32_t decrement(Shared<std::uint32_t>& cell) { return add(cell, ~0U); }
  template <class T>
  static T exchange(Shared<T>& cell, std::type_identity_t<T> value) {
    return std::atomic_ref(cell.value_).exchange(value, std::memory_order_acq_rel);
  }
  // An element of a tensor, which kernels raise atomically.
  static std::uint32_t load_counter(std::uint32_t& counter) {
    return std::atomic_ref(counter).load(std::memory_order_acquire);
  }
};

template <class T>
concept Environment = requires(T env, Shared<std::uint32_t> cell, CoreId core) {
  { env.load(cell) } -> std::same_as<std::uint32_t>;
  env.store(cell, 0);
  { env.replace(cell, 0, 1) } -> std::same_as<bool>;
  { env.decrement(cell) } -> std::same_as<std::uint32_t>;
  { env.add(cell, 1) } -> std::same_as<std::uint32_t>;
  { env.exchange(cell, 1) } -> std::same_as<std::uint32_t>;
  // Once per token, when the core is free to take it, and once per release from a barrier.
  env.wake_core(core);
  // After a core has written its status.
  env.wake_owner_of(core);
  // There are new entries in the ordinary ready queues. It is enough to ask schedulers to dispatch
  // until one leaves nothing waiting.
  env.offer_work();
  env.wake_schedulers();
  env.wake_resolver();
  env.wake_copy_engine();
  env.wake_orchestrator();
  { env.now_ns() } -> std::same_as<std::uint64_t>;
};

}  // namespace lockstep
