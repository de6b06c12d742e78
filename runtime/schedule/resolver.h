#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/schedule/deferred_completions.h"

namespace lockstep {

// The actor for the resolution thread (P). It alone retires tasks and releases their consumers, so
// that bookkeeping needs no atomics. It also decides when the run is over.
class Resolver {
 public:
  void begin(RunState& run, std::uint32_t schedulers) {
    run_ = &run;
    schedulers_ = schedulers;
    progress_ = {};
    deferred_.begin(run);
  }

  // Later tasks of the top level have no state yet.
  [[nodiscard]] std::uint32_t tasks_met() const { return progress_.met; }
  [[nodiscard]] const DeferredCompletions& deferred() const { return deferred_; }

  template <Environment Env>
  void step(Env& env) {
    SharedHeader& header = *run_->header;
    deferred_.poll(env, [&](std::uint32_t task) {
      if (run_->signal(env, task)) retire(task);
    });
    if (run_->has_failed(env)) return;
    for (std::uint32_t scheduler = 0; scheduler < schedulers_; ++scheduler) {
      const std::uint32_t tail = env.load(header.finished_tails[scheduler]);
      for (std::uint32_t& head = progress_.finished_heads[scheduler]; head != tail; ++head) {
        const std::uint32_t entry = run_->finished[scheduler][head];
        if ((entry & kActivatedFrame) != 0) [[unlikely]]
          start_nodes(entry & ~kActivatedFrame);
        else
          retire(entry);
      }
    }
    const Frame& top = run_->frames[0];
    const std::span<const TaskRecord> tasks = top.code->image.tasks;
    std::uint32_t& met = progress_.met;
    for (const std::uint32_t end = std::min(size32(tasks), met + kNewTasksPerStep); met < end;
         ++met) {
      run_->tasks[met].start(tasks[met], 0);
      if (tasks[met].kind == TaskKind::kGraph) [[unlikely]]
        open_frame(met);
      wait_or_release(met);
    }
    while (progress_.over != kNoIndex) {
      retire(std::exchange(progress_.over, run_->tasks[progress_.over].next_waiter));
    }
    publish(env);
    if (met < tasks.size()) env.wake_resolver();
    if (top.nodes_left == 0) {
      env.store(header.completed, progress_.completed);
      env.store(header.done, 1);
    }
  }

 private:
  // Cores start before the whole graph has been looked at.
  static constexpr std::uint32_t kNewTasksPerStep = 128;
  static constexpr std::uint32_t kGraphQueues = kReadyQueues;

  void wait_or_release(std::uint32_t task) {
    TaskState& state = run_->tasks[task];
    const TaskRecord& record = *state.record;
    const Frame& frame = run_->frames[state.frame];
    const std::span<const std::uint32_t> producers = frame.code->image.producers_of(record);
    for (std::uint32_t left = state.producers_left; left > 0; --left) {
      TaskState& producer = run_->tasks[frame.first_task + producers[left - 1]];
      if (producer.first_waiter == TaskState::kRetired) continue;
      state.producers_left = left - 1;
      state.next_waiter = std::exchange(producer.first_waiter, task);
      return;
    }
    const std::uint32_t lanes = record.lane_mask();
    if (lanes == 0 || (record.predicate != Comparison::kAlways && !predicate_holds(state))) {
      if (record.kind == TaskKind::kGraph)
        release_call(task);
      else
        mark_over(task);
      return;
    }
    state.signals_left.initialize(record.blocks * lane_count(lanes));
    state.arrivals.initialize(0);
    const std::uint32_t queue = ready_queue_of(record);
    run_->ready[queue][progress_.ready_tails[queue]++] = {task, record.blocks, lanes};
    progress_.unpublished |= 1U << queue;
  }

  void release_list(std::uint32_t first) {
    while (first != kNoIndex) wait_or_release(std::exchange(first, run_->tasks[first].next_waiter));
  }

  void retire(std::uint32_t task) {
    TaskState& state = run_->tasks[task];
    Frame& frame = run_->frames[state.frame];
    --frame.nodes_left;
    if (state.frame == 0)
      progress_.completed += is_counted(state.record->kind) ? 1 : 0;
    else if (frame.nodes_left == 0)
      mark_over(frame.call);
    release_list(std::exchange(state.first_waiter, TaskState::kRetired));
  }

  // Retires it later in this step, so that a chain of such tasks needs no recursion.
  void mark_over(std::uint32_t task) {
    run_->tasks[task].next_waiter = std::exchange(progress_.over, task);
  }

  [[nodiscard]] bool predicate_holds(const TaskState& task) const;
  // Queues the call for expansion. A call of the top level is expanded ahead of its turn.
  void open_frame(std::uint32_t call);
  void release_call(std::uint32_t call);
  void start_nodes(std::uint32_t frame);

  template <Environment Env>
  void publish(Env& env) {
    std::uint32_t unpublished = std::exchange(progress_.unpublished, 0);
    if (unpublished == 0) return;
    SharedHeader& header = *run_->header;
    const bool concerns_all = unpublished >> kSyncStartQueue != 0;
    for (; unpublished != 0; unpublished &= unpublished - 1) {
      const auto queue = static_cast<std::size_t>(std::countr_zero(unpublished));
      if (queue != kGraphQueues) {
        env.store(header.ready_tails[queue], progress_.ready_tails[queue]);
        continue;
      }
      for (std::uint32_t scheduler = 0; scheduler < schedulers_; ++scheduler) {
        env.store(header.prepare_tails[scheduler], progress_.prepare_tails[scheduler]);
        env.store(header.graph_ready_tails[scheduler], progress_.graph_ready_tails[scheduler]);
      }
    }
    if (concerns_all)
      env.wake_schedulers();
    else
      env.offer_work();
  }

  struct Progress {
    std::uint32_t met = 0;
    std::uint32_t completed = 0;
    // A list, through `next_waiter`, of tasks that are over without a core.
    std::uint32_t over = kNoIndex;
    // A bit per ready queue whose tail has moved, and one for the graph queues.
    std::uint32_t unpublished = 0;
    std::array<std::uint32_t, kReadyQueues> ready_tails{};
    std::array<std::uint32_t, kMaxSchedulers> finished_heads{};
    std::array<std::uint32_t, kMaxSchedulers> prepare_tails{};
    std::array<std::uint32_t, kMaxSchedulers> graph_ready_tails{};
  };

  RunState* run_ = nullptr;
  std::uint32_t schedulers_ = 0;
  Progress progress_;
  DeferredCompletions deferred_;
};

}  // namespace lockstep
