#pragma once

#include <functional>
#include <source_location>
#include <span>

#include "runtime/infer/dependencies.h"
#include "runtime/packet/task_label.h"

namespace lockstep {

class Recorder;

// Takes the top level of a build while it is being made, as the streaming runtime does. It hears
// only of what the recorder has accepted. Each call may wait, refuse the run, or make the recorder
// forget, so indices into the image do not survive one.
class TaskSink {
 public:
  // The last task of the image, and how it was ordered.
  struct Task {
    std::span<const ArgRecord> accesses;
    const LooseAccesses& loose;
    TaskLabel label;
    std::uint32_t submission;
    bool allows_early_dispatch;
  };

  // Calls `orchestrate`, unless it fails first. The recorder has the run's arguments by now.
  [[nodiscard]] virtual Status run(Recorder& recorder,
                                   const std::function<void()>& orchestrate) = 0;

  // The image's buffers that are new since the last call. take_task() does this too.
  virtual void take_temporaries() = 0;
  virtual void take_task(const Task& task) = 0;
  virtual void open_scope(std::source_location site) = 0;
  // Down to this depth.
  virtual void close_scopes(std::uint32_t depth) noexcept = 0;
  // Where the element is, once no earlier task is in the way. Null if the run has failed.
  virtual std::byte* await_element(const ArgRecord& element) = 0;
  // As Orchestration's.
  [[nodiscard]] virtual std::byte* memory_of_argument(std::size_t index) const = 0;
  virtual void let_tasks_run() = 0;

 protected:
  ~TaskSink() = default;
};

}  // namespace lockstep
