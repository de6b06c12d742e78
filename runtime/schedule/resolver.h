#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/schedule/deferred_completions.h"
#include "runtime/schedule/early_dispatch.h"
#include "runtime/schedule/stream_intake.h"

namespace lockstep {

// The actor for the resolution thread (P). It alone retires tasks and releases their consumers, so
// that bookkeeping needs no atomics. Its tasks come from a packet's image or from the rings.
class Resolver {
 public:
  void begin(RunState& run, std::uint32_t schedulers);

  // Of a packet's own image. Later tasks have no state yet.
  [[nodiscard]] std::uint32_t tasks_met() const { return progress_.met; }
  [[nodiscard]] const DeferredCompletions& deferred() const { return deferred_; }
  // Null if that one of the task's producers has retired.
  [[nodiscard]] TaskState* unfinished_producer(const TaskState& task, std::uint32_t edge) const {
    const Frame& frame = *task.frame;
    if (frame.is_streamed()) return intake_.find_unfinished(as_streamed(task).producers[edge]);
    TaskState& producer =
        frame.place.tasks[frame.code->image.edges[task.record->first_edge + edge]];
    return producer.is_retired() ? nullptr : &producer;
  }

  // The first part of a step: retires what has finished. Returns false if the run has failed.
  template <Environment Env>
  bool collect(Env& env) {
    SharedHeader& header = *run_->header;
    deferred_.poll(env, [&](TaskState& task) {
      phases_.count(env);
      if (signal(env, task)) retire(task);
    });
    phases_.end(env, Phase::kAsyncPoll);
    if (run_->has_failed(env)) return false;
    header.finished.drain(env, [&](TaskState& task) {
      phases_.count(env);
      retire(task);
    });
    if ((progress_.in_use & kGraphsInUse) != 0) {
      header.activated.drain(env, [&](Frame& frame) {
        phases_.count(env);
        start_nodes(frame);
      });
    }
    return true;
  }

  template <Environment Env>
  void step(Env& env) {
    if (!collect(env)) return;
    SharedHeader& header = *run_->header;
    if (run_->stream != nullptr) {
      intake_.take_new(env, [&](TaskState& task) {
        phases_.count(env);
        ++progress_.unfinished;
        meet(task);
      });
    } else if (meet_more_of_image(env)) {
      env.wake_resolver();
    }
    retire_coreless(env);
    publish(env);
    phases_.end(env, Phase::kResolve);
    if (progress_.unfinished == 0) {
      env.store(header.completed, progress_.completed);
      env.store(header.done, 1);
    }
    // A kernel that has failed meanwhile still ends, but its record must stay for the message.
    if (run_->stream != nullptr && !run_->has_failed(env)) intake_.publish(env);
  }

  // For direct dispatch. Gives the next ready task, if that is one block on one core, and meets new
  // tasks only while none is ready. It publishes nothing, so a step must follow the last call.
  template <Environment Env>
  [[gnu::always_inline]] TaskState* take_single(Env& env) {
    for (;;) {
      if (has_backlog()) {
        retire_coreless(env);
        if (has_calls_to_publish() || early_.has_news()) return nullptr;
        if (progress_.unpublished != 0) return take_single_from_backlog();
      }
      TaskState* task = next_unmet(env);
      if (task == nullptr) return nullptr;
      if (!can_go_directly(*task) || task->record->predicate != Comparison::kAlways) [[unlikely]] {
        meet(*task);
      } else if (task->producers_left == 0 || !waits(*task)) {
        task->arm(1);
        return task;
      }
    }
  }

  [[gnu::always_inline]] void retire(TaskState& task) {
    note(task, Milestone::kCompleted);
    Frame& frame = *task.frame;
    if (frame.call == nullptr) {
      --progress_.unfinished;
      progress_.completed += is_counted(task.record->kind) ? 1 : 0;
      if (frame.is_streamed()) retire_streamed(as_streamed(task));
    } else if (--frame.nodes_left == 0) {
      end_call(frame);
    }
    release_list(std::exchange(task.first_waiter, &task));
  }

 private:
  // Cores start before the whole graph has been looked at.
  static constexpr std::uint32_t kNewTasksPerStep = 128;
  // Looking at more for each task would make a wide fan-in quadratic.
  static constexpr std::uint32_t kMostProducersForEarlyDispatch = 8;

  using TaskList = Backlog<TaskState, &TaskState::next>;

  // Returns whether some are still left.
  template <Environment Env>
  bool meet_more_of_image(Env& env) {
    const std::uint32_t count = std::min(size32(records_) - progress_.met, kNewTasksPerStep);
    phases_.count(env, count);
    for (std::uint32_t left = count; left > 0; --left) meet(next_of_image());
    return progress_.met < records_.size();
  }

  [[gnu::always_inline]] TaskState& next_of_image() {
    Frame& root = *run_->root;
    const std::uint32_t index = progress_.met++;
    TaskState& task = root.place.tasks[index];
    task.start(records_[index], root, index);
    // Producers precede their consumers, so the oldest unfinished task waits for none.
    if (progress_.unfinished == size32(records_) - index) task.producers_left = 0;
    return task;
  }

  template <Environment Env>
  [[gnu::always_inline]] TaskState* next_unmet(Env& env) {
    if (progress_.met < records_.size()) return &next_of_image();
    TaskState* task = run_->stream != nullptr ? intake_.take_one(env) : nullptr;
    if (task != nullptr) ++progress_.unfinished;
    return task;
  }

  // A call of the top level is expanded ahead of its turn.
  void meet(TaskState& task) {
    if (task.record->kind == TaskKind::kGraph) [[unlikely]]
      open_frame(task);
    wait_or_release(task);
  }

  // If a producer has not retired, makes the task wait for it.
  [[gnu::always_inline]] bool waits(TaskState& task) {
    for (std::uint32_t left = task.producers_left; left > 0; --left) {
      TaskState* producer = unfinished_producer(task, left - 1);
      if (producer == nullptr) continue;
      task.producers_left = left - 1;
      task.next = std::exchange(producer->first_waiter, &task);
      if (task.frame->is_streamed() && is_under_way(*producer)) offer_early(as_streamed(task));
      return true;
    }
    return false;
  }

  void wait_or_release(TaskState& task) {
    if (waits(task)) return;
    const TaskRecord& record = *task.record;
    const std::uint32_t lanes = record.lane_mask();
    if (lanes == 0 || (record.predicate != Comparison::kAlways && !predicate_holds(task))) {
      if (lanes != 0) note(task, Milestone::kSkipped);
      // It retires later in this step, so that a chain of such tasks needs no recursion.
      if (record.kind == TaskKind::kGraph)
        release_call(task);
      else
        progress_.over.push(task);
      return;
    }
    task.arm(record.blocks * lane_count(lanes));
    if (task.frame->is_streamed())
      release_streamed(as_streamed(task));
    else
      enqueue(task);
  }

  void enqueue(TaskState& task) {
    const std::uint32_t queue = ready_queue_of(*task.record);
    progress_.ready[queue].push(task);
    progress_.unpublished |= 1U << queue;
  }

  void release_list(TaskState* first) {
    while (first != nullptr) wait_or_release(*std::exchange(first, first->next));
  }

  void note(const TaskState& task, Milestone milestone) {
    if (phases_.is_on()) [[unlikely]]
      run_->log(run_->activity->tasks, {task.number, milestone, phases_.start_ns()});
  }

  template <Environment Env>
  void retire_coreless(Env& env) {
    while (progress_.over.front() != nullptr) {
      phases_.count(env);
      retire(progress_.over.pop());
    }
  }

  [[nodiscard]] bool has_calls_to_publish() const {
    return progress_.to_expand.front() != nullptr || progress_.to_activate.front() != nullptr;
  }
  [[nodiscard]] bool has_backlog() const {
    return progress_.unpublished != 0 || progress_.over.front() != nullptr ||
           has_calls_to_publish() || early_.has_news();
  }
  // Early dispatch is about the queues, so a task that allows it goes through them. Looking at
  // `records_` first spares a host-built task a load.
  [[nodiscard, gnu::always_inline]] bool can_go_directly(const TaskState& task) const {
    return is_single(*task.record) && (!records_.empty() || !task.frame->is_streamed() ||
                                       !as_streamed(task).allows_early_dispatch);
  }
  TaskState* take_single_from_backlog() {
    // The most urgent queue, unless that is the one for sync_start.
    const auto queue = static_cast<std::uint32_t>(std::countr_zero(progress_.unpublished));
    TaskList& ready = progress_.ready[queue];
    if (progress_.unpublished >> kSyncStartQueue != 0 || !can_go_directly(*ready.front()))
      return nullptr;
    TaskState& task = ready.pop();
    if (ready.front() == nullptr) progress_.unpublished &= ~(1U << queue);
    return &task;
  }

  static bool is_under_way(const TaskState& producer) {
    return as_streamed(producer).allows_early_dispatch && as_streamed(producer).released;
  }
  void offer_early(StreamedTask& task);
  void release_streamed(StreamedTask& task);
  void retire_streamed(StreamedTask& task) {
    if (task.berth != StreamedTask::kNoBerth) early_.vacate(task);
    intake_.note_retired(task);
  }

  [[nodiscard]] static bool predicate_holds(const TaskState& task);
  // Queues the call for expansion.
  void open_frame(TaskState& call);
  void release_call(TaskState& call);
  void start_nodes(Frame& frame);
  void end_call(const Frame& frame);

  template <Environment Env>
  void publish(Env& env) {
    std::uint32_t news = 0;
    if (early_.has_news()) [[unlikely]] {
      early_.publish(env, [this](TaskState& task) { enqueue(task); });
      news = kBerthsInUse;
    }
    if (has_calls_to_publish()) {
      publish_calls(env);
      news |= kGraphsInUse;
    }
    for (std::uint32_t left = progress_.unpublished; left != 0; left &= left - 1) {
      const auto queue = static_cast<std::uint32_t>(std::countr_zero(left));
      if (refill(env, queue)) news |= 1U << queue;
    }
    if (news == 0) return;
    if ((news & ~progress_.in_use) != 0)
      env.store(run_->header->queues_in_use, progress_.in_use |= news);
    if (news >> kSyncStartQueue != 0)
      env.wake_schedulers();
    else
      env.offer_work();
  }

  // Returns whether any task fitted.
  template <Environment Env>
  bool refill(Env& env, std::uint32_t index) {
    ReadyQueue& queue = run_->ready[index];
    TaskList& waiting = progress_.ready[index];
    const std::uint32_t first = queue.tail.at_rest();
    const std::uint32_t end = env.load(queue.head).entry + ReadyQueue::kEntries;
    std::uint32_t tail = first;
    for (; tail != end && waiting.front() != nullptr; ++tail) {
      TaskState& task = waiting.pop();
      queue.at(tail) = {&task, task.record->blocks, task.record->lane_mask()};
    }
    if (waiting.front() == nullptr)
      progress_.unpublished &= ~(1U << index);
    else
      run_->reach(Probe::kReadyQueueOverflowed);
    if (tail != first) env.store(queue.tail, tail);
    return tail != first;
  }

  template <Environment Env>
  [[gnu::noinline]] void publish_calls(Env& env) {
    while (progress_.to_expand.front() != nullptr) {
      Frame& frame = progress_.to_expand.pop();
      run_->header->to_expand[frame.scheduler].push(env, frame);
    }
    while (progress_.to_activate.front() != nullptr) {
      Frame& frame = progress_.to_activate.pop();
      run_->header->to_activate[frame.scheduler].push(env, frame);
    }
  }

  struct Progress {
    std::uint32_t met = 0;
    // Of the top level.
    std::uint32_t unfinished = 0;
    std::uint32_t completed = 0;
    std::uint32_t frames_opened = 0;
    // As the header's.
    std::uint32_t in_use = 0;
    // A bit per list of `ready` that is not empty.
    std::uint32_t unpublished = 0;
    std::array<TaskList, kReadyQueues> ready;
    // Tasks that are over without a core.
    TaskList over;
    Backlog<Frame, &Frame::next_to_expand> to_expand;
    Backlog<Frame, &Frame::next_to_start> to_activate;
  };

  RunState* run_ = nullptr;
  std::uint32_t schedulers_ = 0;
  // Of a packet's own image.
  std::span<const TaskRecord> records_;
  Progress progress_;
  DeferredCompletions deferred_;
  StreamIntake intake_;
  EarlyOffers early_;
  PhaseLog phases_;
};

}  // namespace lockstep
