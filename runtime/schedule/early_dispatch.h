// Early dispatch: a task gets its cores, with their payloads filled, while its producers still run.
// The resolver then only rings a doorbell, and the task skips the ready queues.
//
// The cores have seen no token yet, so their scheduler takes them back whenever ready work appears.
// A speculation can therefore starve nothing.
#pragma once

#include <bit>

#include "runtime/schedule/core_table.h"

namespace lockstep {

// The resolver's side. It offers tasks at berths, each of which belongs to one scheduler.
class EarlyOffers {
 public:
  void begin(RunState& run, std::uint32_t schedulers) {
    *this = EarlyOffers();
    run_ = &run;
    free_ = (1U << schedulers * kBerthsPerScheduler) - 1;
  }

  // For a task of one block. Does nothing if all berths are taken.
  void offer(StreamedTask& task) {
    if (free_ == 0) return;
    task.berth = static_cast<std::uint8_t>(std::countr_zero(free_));
    free_ &= free_ - 1;
    run_->header->berths[task.berth].task = &task;
    to_offer_ |= 1U << task.berth;
  }
  // For an offered task, once it is ready, and once it has retired.
  void release(const StreamedTask& task) { to_release_ |= 1U << task.berth; }
  void vacate(const StreamedTask& task) { free_ |= 1U << task.berth; }

  [[nodiscard]] bool has_news() const { return (to_offer_ | to_release_) != 0; }

  // Calls enqueue(task) for each released task that holds no cores.
  template <Environment Env, class Enqueue>
  [[gnu::noinline]] void publish(Env& env, const Enqueue& enqueue) {
    for (; to_offer_ != 0; to_offer_ &= to_offer_ - 1) {
      Berth& berth = run_->header->berths[std::countr_zero(to_offer_)];
      env.store(berth.state, {BerthState::kOffered, lanes_at(berth)});
    }
    for (; to_release_ != 0; to_release_ &= to_release_ - 1) {
      Berth& berth = run_->header->berths[std::countr_zero(to_release_)];
      if (ring_or_withdraw(env, berth)) continue;
      run_->reach(Probe::kEarlyOfferWithdrawn);
      enqueue(*berth.task);
    }
  }

 private:
  static std::uint16_t lanes_at(const Berth& berth) {
    return static_cast<std::uint16_t>(berth.task->record->lane_mask());
  }

  // Returns whether it rang. The scheduler may take or give back the cores meanwhile.
  template <Environment Env>
  static bool ring_or_withdraw(Env& env, Berth& berth) {
    const std::uint16_t lanes = lanes_at(berth);
    while (!env.replace(berth.state, {BerthState::kOffered, lanes}, {})) {
      if (env.replace(berth.state, {BerthState::kHeld, lanes}, {BerthState::kRung, lanes}))
        return true;
    }
    return false;
  }

  RunState* run_ = nullptr;
  // A bit per berth.
  std::uint32_t free_ = 0;
  std::uint32_t to_offer_ = 0;
  std::uint32_t to_release_ = 0;
};

// A scheduler's side: the idle cores that it holds for the tasks at its berths.
class EarlyCores {
 public:
  void begin(RunState& run, std::uint32_t scheduler) {
    run_ = &run;
    berths_ = &run.header->berths[std::size_t{scheduler} * kBerthsPerScheduler];
    held_ = {};
  }

  [[nodiscard]] CoreSet held() const {
    CoreSet all;
    for (const CoreSet cores : held_) all |= cores;
    return all;
  }

  // Starts the tasks whose doorbell has rung and, with `give_back`, frees all other held cores.
  template <Environment Env>
  void settle(Env& env, CoreTable& cores, bool give_back) {
    for (std::uint32_t index = 0; index < kBerthsPerScheduler; ++index) {
      if (held_[index].empty()) continue;
      Shared<BerthState>& cell = berths_[index].state;
      const BerthState state = env.load(cell);
      if (state.phase == BerthState::kHeld) {
        if (!give_back) continue;
        if (env.replace(cell, state, {BerthState::kOffered, state.lane_mask})) {
          run_->reach(Probe::kEarlyCoreGivenBack);
          held_[index] = {};
          continue;
        }
      }
      run_->reach(Probe::kEarlyDispatchStarted);
      env.add(run_->header->early_dispatches, 1);
      cores.start(env, std::exchange(held_[index], CoreSet()));
    }
  }

  // Takes up the offers for which it has idle cores.
  template <Environment Env>
  void hold(Env& env, CoreTable& cores) {
    for (std::uint32_t index = 0; index < kBerthsPerScheduler; ++index) {
      Berth& berth = berths_[index];
      const BerthState state = env.load(berth.state);
      if (state.phase != BerthState::kOffered) continue;
      const TaskShape shape = shape_of(state.lane_mask);
      CoreSet places = (cores.idle() - held()).places_for(shape);
      if (places.empty() || !env.replace(berth.state, state, {BerthState::kHeld, state.lane_mask}))
        continue;
      // Only now is the berth sure to keep its task, which may be another than when it was loaded.
      held_[index] = cores.fill_block(places.take_lowest(), {berth.task, 1, state.lane_mask}, 0);
      cores.phases().count(env, lane_count(state.lane_mask));
    }
  }

 private:
  RunState* run_ = nullptr;
  Berth* berths_ = nullptr;
  std::array<CoreSet, kBerthsPerScheduler> held_;
};

}  // namespace lockstep
