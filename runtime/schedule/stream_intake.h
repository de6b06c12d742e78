#pragma once

#include <array>

#include "runtime/schedule/run_state.h"

namespace lockstep {

// The resolver's end of the rings: it meets the tasks that the orchestrator publishes, and tells it
// which have completed.
class StreamIntake {
 public:
  void begin(RunState& run) {
    *this = StreamIntake();
    run_ = &run;
  }

  // Calls meet(task) for each new one. Its producers may be met later, from another ring.
  template <Environment Env, class Meet>
  void take_new(Env& env, const Meet& meet) {
    for (std::uint32_t ring = 0; ring < kRings; ++ring) {
      RingHeader& header = run_->stream->rings[ring];
      const std::uint64_t submitted = env.load(header.submitted);
      for (std::uint64_t& met = cursors_[ring].met; met != submitted; ++met)
        meet(*header.slot(met));
    }
  }

  // The same for one task. Null if there is none.
  template <Environment Env>
  TaskState* take_one(Env& env) {
    // Tasks come in runs from one ring.
    for (std::uint32_t tried = 0; tried < kRings;
         ++tried, recent_ring_ = (recent_ring_ + 1) % kRings) {
      RingHeader& header = run_->stream->rings[recent_ring_];
      std::uint64_t& met = cursors_[recent_ring_].met;
      if (met != env.load(header.submitted)) return header.slot(met++);
    }
    return nullptr;
  }

  // Null once it has retired. Behind the watermark its slot may hold a later task.
  [[nodiscard]] TaskState* find_unfinished(StreamedId id) const {
    if (id.position() < cursors_[id.ring()].completed) {
      run_->reach(Probe::kProducerGoneWhenMet);
      return nullptr;
    }
    TaskState* task = run_->stream->rings[id.ring()].slot(id.position());
    return task->is_retired() ? nullptr : task;
  }

  void note_retired(TaskState& task) { retired_.push(task); }

  // The last part of a step, since the orchestrator may then reuse what has retired.
  template <Environment Env>
  void publish(Env& env) {
    StreamHeader& header = *run_->stream;
    bool any_news = retired_.front() != nullptr;
    while (retired_.front() != nullptr) env.store(as_streamed(retired_.pop()).completed, 1);
    const std::uint64_t awaited = env.load(header.awaited_progress);
    const bool asked = awaited != answered_;
    for (std::uint32_t ring = 0; ring < kRings; ++ring) any_news |= advance(env, ring, asked);
    if (any_news) env.store(header.progress, ++progress_);
    if (!asked || progress_ < awaited) return;
    answered_ = awaited;
    env.wake_orchestrator();
  }

 private:
  struct Cursors {
    std::uint64_t met = 0;
    std::uint64_t completed = 0;
    std::uint64_t published = 0;
  };

  // Returns whether the watermark has moved.
  template <Environment Env>
  bool advance(Env& env, std::uint32_t ring, bool asked) {
    Cursors& at = cursors_[ring];
    RingHeader& header = run_->stream->rings[ring];
    while (at.completed != at.met && header.slot(at.completed)->is_retired()) ++at.completed;
    if (at.completed == at.published) return false;
    if (at.completed != at.met && at.completed - at.published < run_->arch.watermark_batch) {
      if (!asked) return false;
      run_->reach(Probe::kWatermarkAskedFor);
    }
    at.published = at.completed;
    env.store(header.watermark, at.published);
    return true;
  }

  RunState* run_ = nullptr;
  std::array<Cursors, kRings> cursors_;
  Backlog<TaskState, &TaskState::next> retired_;
  std::uint32_t recent_ring_ = 0;
  std::uint64_t progress_ = 0;
  std::uint64_t answered_ = 0;
};

}  // namespace lockstep
