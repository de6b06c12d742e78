#include "conformance/diagnose/task_graph.h"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/diagnose/edge_reasons.h"
#include "runtime/graph/definition.h"
#include "runtime/tensor/footprint.h"

namespace lockstep::conformance {
namespace {

// Where a buffer of an image lies.
struct Placement {
  std::uint32_t tensor;
  std::uint32_t offset;
};

class Expander {
 public:
  Expander(const HostBuild& build, TaskGraph& graph) : build_(build), graph_(graph) {}

  // `call` is the task that the image is the body of, or kNoIndex.
  void expand(const Image& image, const TaskLabels& labels, std::uint32_t call) {
    const std::vector<Placement> places = place_buffers(image, call);
    const std::uint32_t first = size32(graph_.tasks);
    std::vector<bool> touched(image.buffers.size());
    std::uint32_t submitted = 0;
    for (const TaskRecord& record : image.tasks) {
      GraphTask& task = graph_.tasks.emplace_back();
      task.kind = kind_of(image, record, touched);
      task.call = call;
      task.number = submitted;
      if (task.kind != TaskKind::kJoin) {
        const TaskLabel label = labels.at(submitted++);
        task.name = label.name;
        task.site = label.site;
      }
      add_operands(image, record, places, task);
      if (task.kind == TaskKind::kKernel) add_launch(image, record, task);
      if (task.kind == TaskKind::kGraph) add_callee(callee_of(image, record).view, task);
      task.edges.reserve(image.producers_of(record).size());
      for (const std::uint32_t producer : image.producers_of(record)) {
        task.edges.push_back({first + producer, {}});
      }
    }
    for (std::uint32_t index = 0; index < image.tasks.size(); ++index) {
      if (image.tasks[index].kind != TaskKind::kGraph) continue;
      const Definition& callee = callee_of(image, image.tasks[index]);
      graph_.tasks[first + index].first_node = size32(graph_.tasks);
      expand(callee.view.image, callee.labels, first + index);
    }
  }

  [[nodiscard]] const Definition& callee_of(const Image& image, const TaskRecord& record) const {
    return *build_.definitions.at(image.calls[record.call()].definition);
  }

 private:
  std::vector<Placement> place_buffers(const Image& image, std::uint32_t call) {
    std::vector<Placement> places;
    if (call != kNoIndex) {
      for (const TensorUse& use : graph_.tasks[call].uses) {
        places.push_back({use.tensor, use.offset});
      }
    }
    for (std::uint32_t index = size32(places); index < image.buffers.size(); ++index) {
      const BufferRecord& buffer = image.buffers[index];
      places.push_back({size32(graph_.tensors), 0});
      graph_.tensors.push_back({buffer.name.length > 0 ? std::string(image.text_of(buffer.name))
                                                       : image.buffer_name(index),
                                buffer.dtype, buffer.direction, buffer.elements, call});
    }
    return places;
  }

  static TaskKind kind_of(const Image& image, const TaskRecord& record,
                          std::vector<bool>& touched) {
    bool only_makes_tensors = record.arg_count > 0 && record.edge_count == 0;
    for (const ArgRecord& arg : image.args_of(record)) {
      only_makes_tensors &= arg.buffer >= image.argument_count && !touched[arg.buffer] &&
                            arg.access() == Access::kWrite;
      touched[arg.buffer] = true;
    }
    if (record.kind != TaskKind::kGraphNode) return record.kind;
    if (record.lane_mask() != 0) return TaskKind::kKernel;
    return only_makes_tensors ? TaskKind::kAllocation : TaskKind::kDummy;
  }

  void add_operands(const Image& image, const TaskRecord& record, std::span<const Placement> places,
                    GraphTask& task) const {
    task.uses.reserve(image.args_of(record).size());
    for (const ArgRecord& arg : image.args_of(record)) {
      const Placement& place = places[arg.buffer];
      task.uses.push_back({place.tensor, place.offset + arg.offset,
                           image.layouts[arg.layout()].layout, arg.access()});
    }
    for (const ScalarRecord& scalar : image.scalars_of(record)) {
      task.scalars.push_back(scalar.from_boundary != 0
                                 ? graph_.tasks[task.call].scalars[scalar.bits]
                                 : scalar.value());
    }
  }

  static void add_launch(const Image& image, const TaskRecord& record, GraphTask& task) {
    for (std::uint32_t lane = 0; lane < kLanes; ++lane) {
      if (record.kernels[lane] == kNoKernel) continue;
      task.kernels[lane] = image.text_of(image.kernels[record.kernels[lane]]);
    }
    task.blocks = record.blocks;
    task.sync_start = record.sync_start != 0;
    task.predicate = record.predicate;
  }

  static void add_callee(const DefinitionView& callee, GraphTask& task) {
    task.graph = callee.image.text_of(callee.header->name);
    task.nodes = size32(callee.image.tasks);
    for (std::size_t index = 0; index < task.uses.size(); ++index) {
      const BufferRecord& stretch = callee.image.buffers[index];
      task.uses[index].layout = *Layout::dense(stretch.dtype, Shape(stretch.elements));
    }
  }

  const HostBuild& build_;
  TaskGraph& graph_;
};

// By task: whether it always runs wholly before `task`, or wholly after.
std::vector<bool> ordered_with(const TaskGraph& graph, std::uint32_t task) {
  std::vector<bool> ordered(graph.tasks.size());
  for (std::uint32_t own = task; own != kNoIndex; own = graph.tasks[own].call) {
    const std::uint32_t call = graph.tasks[own].call;
    const std::uint32_t first = call == kNoIndex ? 0 : graph.tasks[call].first_node;
    const std::uint32_t end = call == kNoIndex ? graph.top_level : first + graph.tasks[call].nodes;
    ordered[own] = true;
    // Later tasks first, while no earlier one is marked.
    for (std::uint32_t later = own + 1; later < end; ++later) {
      ordered[later] = std::ranges::any_of(
          graph.tasks[later].edges, [&](const GraphEdge& edge) { return ordered[edge.producer]; });
    }
    for (std::uint32_t earlier = own; earlier > first; --earlier) {
      if (!ordered[earlier]) continue;
      for (const GraphEdge& edge : graph.tasks[earlier].edges) ordered[edge.producer] = true;
    }
    ordered[own] = false;
  }
  for (std::uint32_t node = graph.top_level; node < graph.tasks.size(); ++node) {
    if (ordered[graph.tasks[node].call]) ordered[node] = true;
  }
  return ordered;
}

}  // namespace

bool TensorUse::shares_an_element_with(const TensorUse& other) const {
  const auto is_empty = [](const Layout& of) {
    return std::ranges::count(std::span(of.sizes).first(of.rank), 0U) != 0;
  };
  if (tensor != other.tensor || is_empty(layout) || is_empty(other.layout)) return false;
  return offset == other.offset ||
         Footprint(layout).overlaps(Footprint(other.layout), std::int64_t{other.offset} - offset);
}

std::string_view name_of(Cause cause) {
  constexpr std::array<std::string_view, kCauses> kNames{
      "explicit", "read-after-write", "write-after-write", "write-after-read",
      "creator",  "predicate",        "call-boundary",     "join"};
  return kNames[std::to_underlying(cause)];
}

std::string_view kind_name(TaskKind kind) {
  switch (kind) {
    case TaskKind::kDummy: return "dummy";
    case TaskKind::kGraph: return "graph";
    case TaskKind::kJoin: return "join";
    case TaskKind::kAllocation: return "allocation";
    case TaskKind::kKernel:
    case TaskKind::kGraphNode: break;
  }
  return "kernel";
}

std::string path_text(std::span<const std::uint32_t> path) {
  return fmt::format("{}", fmt::join(path, "."));
}

std::string GraphTask::kernel_names() const {
  std::string names;
  for (const std::string& kernel : kernels) {
    if (kernel.empty() || &*std::ranges::find(kernels, kernel) != &kernel) continue;
    names += (names.empty() ? "" : "+") + kernel;
  }
  return names;
}

std::string GraphTask::title() const {
  if (!name.empty()) return name;
  if (kind == TaskKind::kKernel) return kernel_names();
  return graph.empty() ? std::string(kind_name(kind)) : graph;
}

Result<TaskGraph> TaskGraph::of(const HostBuild& build) {
  const Image image = build.image.view();
  TaskGraph graph{.top_level = size32(image.tasks)};
  Expander expander(build, graph);
  std::uint64_t tasks = image.tasks.size();
  for (const TaskRecord& record : image.tasks) {
    if (record.kind == TaskKind::kGraph) tasks += expander.callee_of(image, record).nodes;
  }
  if (tasks > kMostDiagnosedTasks) {
    return fail(ErrorCode::kOutOfMemory,
                fmt::format("the run has {} tasks and graph nodes, and diagnostics take at most {}",
                            tasks, kMostDiagnosedTasks));
  }
  graph.tasks.reserve(tasks);
  expander.expand(image, build.labels, kNoIndex);
  explain_edges(graph);
  return graph;
}

SubmissionPath TaskGraph::path_of(std::uint32_t task) const {
  SubmissionPath path;
  for (; task != kNoIndex; task = tasks[task].call) path.push_back(tasks[task].number);
  std::ranges::reverse(path);
  return path;
}

std::optional<std::uint32_t> TaskGraph::find(std::span<const std::uint32_t> path) const {
  std::span<const GraphTask> level = std::span(tasks).first(top_level);
  std::optional<std::uint32_t> found;
  for (const std::uint32_t number : path) {
    // The joins with this number come before the task.
    const auto after = std::ranges::upper_bound(level, number, {}, &GraphTask::number);
    if (after == level.begin()) return std::nullopt;
    const GraphTask& task = *std::prev(after);
    if (task.number != number || task.kind == TaskKind::kJoin) return std::nullopt;
    found = static_cast<std::uint32_t>(&task - tasks.data());
    level = std::span(tasks).subspan(task.first_node, task.nodes);
  }
  return found;
}

bool TaskGraph::has_unordered_writer(ArgumentRef argument) const {
  const std::vector<bool> ordered = ordered_with(*this, argument.task);
  const auto interferes = [&](const TensorUse& other) {
    return writes(other.access) && other.shares_an_element_with(use(argument));
  };
  for (std::uint32_t other = 0; other < tasks.size(); ++other) {
    if (ordered[other] || other == argument.task || tasks[other].kind != TaskKind::kKernel)
      continue;
    if (std::ranges::any_of(tasks[other].uses, interferes)) return true;
  }
  return false;
}

std::string TaskGraph::describe(std::uint32_t task) const {
  const GraphTask& own = tasks[task];
  const std::array<std::string_view, kLanes + 1> names{own.kernels[0], own.kernels[1],
                                                       own.kernels[2], own.graph};
  const std::string text =
      (own.kind == TaskKind::kJoin ? "a join before " : "") +
      describe_task(own.call == kNoIndex ? Level::kTask : Level::kNode, own.number,
                    describe_work(own.kind, names), {own.name, own.site});
  return own.call == kNoIndex ? text : describe(own.call) + ": " + text;
}

std::string TaskGraph::region_text(const TensorUse& use) const {
  const std::string& name = tensors[use.tensor].name;
  const Layout& layout = use.layout;
  if (layout.is_contiguous()) {
    return fmt::format("{}[{}:{}]", name, use.offset,
                       std::uint64_t{use.offset} + layout.elements());
  }
  return fmt::format("{}[offset {}, shape {}, strides [{}]]", name, use.offset,
                     to_string(layout.shape()),
                     fmt::join(std::span(layout.strides).first(layout.rank), ", "));
}

}  // namespace lockstep::conformance
