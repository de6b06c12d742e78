#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "runtime/schedule/run_state.h"

namespace lockstep {

// The actor for a scheduler thread (S). It owns whole clusters: it polls their cores, passes
// finished tasks to the resolver, and fills the cores from the ready queues.
class Scheduler {
 public:
  // Takes every `schedulers`th cluster from `index` on. Their cores must be idle.
  void assign(std::uint32_t index, std::uint32_t schedulers, std::span<CoreRegisters> cores);
  void begin(RunState& run) {
    run_ = &run;
    finished_ = 0;
  }

  [[nodiscard]] bool has_busy_cores() const { return !busy_.empty(); }

  template <Environment Env>
  void step(Env& env) {
    const std::uint32_t finished_before = finished_;
    for (CoreSet left = busy_; !left.empty();) poll(env, left.take_lowest());
    if (finished_ != finished_before) {
      env.store(run_->header->finished_tails[index_], finished_);
      env.wake_resolver();
    }
    // After a failure the cores only drain, which leaves the device clean.
    if (env.load(run_->header->failed) != 0) return;
    CoreSet held;
    for (std::uint32_t shapes = run_->shapes_in_use; shapes != 0; shapes &= shapes - 1) {
      const auto shape = static_cast<TaskShape>(std::countr_zero(shapes));
      const bool more = dispatch(env, shape, is_mix(shape) ? CoreSet() : held);
      // Single-core work could keep some lane of every cluster busy for as long as it lasts.
      if (more && is_mix(shape)) held |= CoreSet::all_lanes(lanes_of(shape));
    }
  }

 private:
  struct Seat {
    CoreRegisters* registers = nullptr;
    CoreId id{};
    Token running{};
    bool has_pending = false;
  };

  template <Environment Env>
  void poll(Env& env, std::uint32_t bit) {
    Seat& seat = seats_[bit];
    const CoreStatus status = env.load(seat.registers->status);
    if (seat.has_pending && token_of(status) == next_token(seat.running)) retire_running(env, seat);
    if (token_of(status) != seat.running) return;
    if (!is_fin(status)) {
      if (!seat.has_pending) can_queue_ |= CoreSet::of(bit);
      return;
    }
    const bool promoted = seat.has_pending;
    retire_running(env, seat);
    can_queue_ -= CoreSet::of(bit);
    if (promoted)
      env.wake_core(seat.id);
    else
      busy_ -= CoreSet::of(bit);
  }

  // The pending dispatch, if any, becomes the running one.
  template <Environment Env>
  void retire_running(Env& env, Seat& seat) {
    const std::uint32_t task = seat.registers->payload_for(seat.running).task;
    if (seat.has_pending) seat.running = next_token(seat.running);
    seat.has_pending = false;
    // The last FIN has no one left to race with.
    Shared<std::uint32_t>& fins_left = run_->tasks[task].fins_left;
    if (env.load(fins_left) == 1 || env.decrement(fins_left) == 0) {
      run_->finished[index_][finished_++] = task;
    }
  }

  // Fills idle cores, then pending slots. Returns whether work of this shape is left waiting.
  template <Environment Env>
  bool dispatch(Env& env, TaskShape shape, CoreSet held) {
    const auto queue = static_cast<std::size_t>(shape);
    const std::uint32_t tail = env.load(run_->header->ready_tails[queue]);
    if (env.load(run_->header->ready_heads[queue]).entry >= tail) return false;
    const CoreSet usable = owned_ - held;
    if (!claim(env, shape, (usable - busy_).places_for(shape), tail, 0)) return false;
    // Leave the other schedulers enough for all their cores: an idle one beats a pending slot.
    const std::uint32_t others = foreign_clusters_ * (shape == TaskShape::kAiv ? 2 : 1);
    return claim(env, shape, (usable - (busy_ - can_queue_)).places_for(shape), tail, others);
  }

  // Sends blocks to `places` in one claim, leaving at least `spare` in the queue. Returns whether
  // any are left.
  template <Environment Env>
  bool claim(Env& env, TaskShape shape, CoreSet places, std::uint32_t tail, std::uint32_t spare) {
    const std::span<const ReadyEntry> entries = run_->ready[static_cast<std::size_t>(shape)];
    Shared<QueueHead>& head = run_->header->ready_heads[static_cast<std::size_t>(shape)];
    QueueHead from{};
    QueueHead to{};
    do {
      from = to = env.load(head);
      for (CoreSet left = places; !left.empty() && to.entry < tail; left.take_lowest()) {
        const std::uint32_t at_least = entries[to.entry].blocks - to.block + (tail - to.entry - 1);
        if (at_least <= spare) break;
        to = following(to, entries);
      }
      if (to == from) return from.entry < tail;
    } while (!env.replace(head, from, to));
    for (; from != to; from = following(from, entries)) {
      place(env, shape, places.take_lowest(), entries[from.entry].task, from.block);
    }
    return to.entry < tail;
  }

  static QueueHead following(QueueHead head, std::span<const ReadyEntry> entries) {
    return head.block + 1 == entries[head.entry].blocks ? QueueHead{head.entry + 1, 0}
                                                        : QueueHead{head.entry, head.block + 1};
  }

  template <Environment Env>
  void place(Env& env, TaskShape shape, std::uint32_t bit, std::uint32_t task,
             std::uint32_t block) {
    for (std::uint32_t lanes = run_->image.tasks[task].lane_mask(); lanes != 0;
         lanes &= lanes - 1) {
      const auto lane = static_cast<std::uint32_t>(std::countr_zero(lanes));
      send(env, is_mix(shape) ? bit + lane : bit, {task, block, lane});
    }
  }

  template <Environment Env>
  void send(Env& env, std::uint32_t bit, const Payload& payload) {
    Seat& seat = seats_[bit];
    const Token token = next_token(seat.running);
    seat.registers->payload_for(token) = payload;
    env.store(seat.registers->command, token);
    const CoreSet core = CoreSet::of(bit);
    if (busy_.intersects(core)) {
      seat.has_pending = true;
      can_queue_ -= core;
    } else {
      seat.running = token;
      busy_ |= core;
      env.wake_core(seat.id);
    }
  }

  RunState* run_ = nullptr;
  std::uint32_t index_ = 0;
  std::uint32_t foreign_clusters_ = 0;
  std::uint32_t finished_ = 0;
  CoreSet owned_;
  CoreSet busy_;
  // Busy cores that have acknowledged their token and have none pending.
  CoreSet can_queue_;
  std::array<Seat, kMaxCores> seats_;
};

}  // namespace lockstep
