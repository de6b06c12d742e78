#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/schedule/run_state.h"

namespace lockstep {

// The actor for the resolution thread (P). It alone retires tasks and releases their consumers, so
// that bookkeeping needs no atomics. It also decides when the run is over.
class Resolver {
 public:
  void begin(RunState& run, std::uint32_t schedulers) {
    *this = Resolver();
    run_ = &run;
    schedulers_ = schedulers;
  }

  // Later tasks have no state yet.
  [[nodiscard]] std::uint32_t tasks_met() const { return met_; }

  template <Environment Env>
  void step(Env& env) {
    SharedHeader& header = *run_->header;
    if (env.load(header.failed) != 0) return;
    for (std::uint32_t scheduler = 0; scheduler < schedulers_; ++scheduler) {
      const std::uint32_t tail = env.load(header.finished_tails[scheduler]);
      std::uint32_t& head = finished_heads_[scheduler];
      completed_ += tail - head;
      while (head != tail) retire(run_->finished[scheduler][head++]);
    }
    const std::uint32_t tasks = size32(run_->tasks);
    for (const std::uint32_t end = std::min(tasks, met_ + kNewTasksPerStep); met_ < end; ++met_) {
      meet(met_);
    }
    while (ready_without_core_ != kNoIndex) {
      const std::uint32_t task = ready_without_core_;
      ready_without_core_ = run_->tasks[task].next_waiter;
      retire(task);
    }
    publish(env);
    if (met_ < tasks) env.wake_resolver();
    if (retired_ == tasks) {
      env.store(header.completed, completed_);
      env.store(header.done, 1);
    }
  }

 private:
  // Cores start before the whole graph has been looked at.
  static constexpr std::uint32_t kNewTasksPerStep = 128;

  void meet(std::uint32_t task) {
    TaskState& state = run_->tasks[task];
    state.first_waiter = kNoIndex;
    state.producers_left = run_->image.tasks[task].edge_count;
    wait_or_release(task);
  }

  void wait_or_release(std::uint32_t task) {
    const TaskRecord& record = run_->image.tasks[task];
    TaskState& state = run_->tasks[task];
    const std::span<const std::uint32_t> producers = run_->image.producers_of(record);
    for (std::uint32_t left = state.producers_left; left > 0; --left) {
      TaskState& producer = run_->tasks[producers[left - 1]];
      if (producer.first_waiter == TaskState::kRetired) continue;
      state.producers_left = left - 1;
      state.next_waiter = std::exchange(producer.first_waiter, task);
      return;
    }
    if (record.kind != TaskKind::kKernel) {
      state.next_waiter = std::exchange(ready_without_core_, task);
      return;
    }
    const std::uint32_t lanes = record.lane_mask();
    state.fins_left.initialize(record.blocks * lane_count(lanes));
    const auto queue = static_cast<std::size_t>(shape_of(lanes));
    run_->ready[queue][ready_tails_[queue]++] = {task, record.blocks};
    unpublished_ |= 1U << queue;
  }

  void retire(std::uint32_t task) {
    ++retired_;
    std::uint32_t waiter = std::exchange(run_->tasks[task].first_waiter, TaskState::kRetired);
    while (waiter != kNoIndex) {
      wait_or_release(std::exchange(waiter, run_->tasks[waiter].next_waiter));
    }
  }

  template <Environment Env>
  void publish(Env& env) {
    if (unpublished_ == 0) return;
    for (; unpublished_ != 0; unpublished_ &= unpublished_ - 1) {
      const auto queue = static_cast<std::size_t>(std::countr_zero(unpublished_));
      env.store(run_->header->ready_tails[queue], ready_tails_[queue]);
    }
    env.wake_schedulers();
  }

  RunState* run_ = nullptr;
  std::uint32_t schedulers_ = 0;
  std::uint32_t met_ = 0;
  std::uint32_t retired_ = 0;
  std::uint32_t completed_ = 0;
  // A list through `next_waiter`, so that a chain of joins needs no recursion.
  std::uint32_t ready_without_core_ = kNoIndex;
  // A bit per ready queue whose tail has moved.
  std::uint32_t unpublished_ = 0;
  std::array<std::uint32_t, kTaskShapes> ready_tails_{};
  std::array<std::uint32_t, kMaxSchedulers> finished_heads_{};
};

}  // namespace lockstep
