// How tasks are named in messages.
#pragma once

#include <functional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/packet/image.h"

namespace lockstep {

// What the user would call a task. It stays on the host: it would make packets depend on paths.
struct TaskLabel {
  std::string_view name;
  // Left out of messages if its line is 0.
  std::source_location site;
};

// An edge that was asked for, to the task with this submission number from a task record.
struct NamedEdge {
  std::uint32_t number;
  std::uint32_t producer;
};

// A task that opted out of inference.
struct LooseTask {
  std::uint32_t number;
  // A bit for each of its first 32 accesses that waits for nothing.
  std::uint32_t accesses;
  bool manual;
};

// A streamed orchestration's get or set, made when the image had so many task records.
struct ElementWait {
  ArgRecord element;
  std::uint32_t records;
  // One of the tasks that it waited for, or kNoIndex. There is an entry for each.
  std::uint32_t producer;
};

// A label per submitted task, by submission number, and what else only the host knows of them.
class TaskLabels {
 public:
  void clear();
  void add(const TaskLabel& label) {
    if (!label.name.empty()) add_name(label.name);
    append_record(sites_, label.site);
  }

  [[nodiscard]] std::uint32_t size() const { return size32(sites_); }
  // The name is valid until the labels change.
  [[nodiscard]] TaskLabel at(std::uint32_t number) const;

  // For the checker, in order of submission.
  std::vector<NamedEdge> named_edges;
  std::vector<LooseTask> loose_tasks;
  std::vector<ElementWait> element_waits;

 private:
  struct Name {
    std::uint32_t number;
    std::size_t end;
  };

  void add_name(std::string_view name);

  std::vector<std::source_location> sites_;
  std::vector<Name> names_;
  std::string name_text_;
};

// The labels of a Definition's nodes, or, for a null header, of the top level. May give null.
using LabelSource = std::function<const TaskLabels*(const DefinitionHeader*)>;

// A top-level "task", or a "node" of a graph.
enum class Level : std::uint8_t { kTask, kNode };

// `attention.cpp:31`, or nothing for line 0.
[[nodiscard]] std::string describe_site(const std::source_location& site);

// `task 3 "softmax" (kernel "exp", attention.cpp:31)`, where `kernel "exp"` is `what`.
[[nodiscard]] std::string describe_task(Level level, std::uint32_t number, std::string_view what,
                                        const TaskLabel& label);

// The same for a record of an image, which may be a join. `graph` names a call's Definition.
[[nodiscard]] std::string describe_task(const Image& image, std::uint32_t task,
                                        const TaskLabels* labels = nullptr,
                                        Level level = Level::kTask, std::string_view graph = {});

// `kernel "mm"+"add"`, for the distinct names that are not empty; `graph "step"`; `dummy`; and so
// on.
[[nodiscard]] std::string describe_work(TaskKind kind, std::span<const std::string_view> names);

}  // namespace lockstep
