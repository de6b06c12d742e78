#include "conformance/diagnose/edge_reasons.h"

#include <algorithm>
#include <tuple>

namespace lockstep::conformance {
namespace {

// A join is kept if direct edges would be more than this many times its own.
constexpr std::uint64_t kMostGrowth = 2;

void see_through_joins(TaskGraph& graph) {
  std::vector<std::uint64_t> consumers(graph.tasks.size());
  for (const GraphTask& task : graph.tasks) {
    for (const GraphEdge& edge : task.edges) ++consumers[edge.producer];
  }
  for (std::size_t index = 0; index < graph.tasks.size(); ++index) {
    GraphTask& task = graph.tasks[index];
    const std::uint64_t recorded = task.edges.size();
    std::vector<GraphEdge> direct;
    for (const GraphEdge& edge : task.edges) {
      const GraphTask& producer = graph.tasks[edge.producer];
      if (producer.seen_through)
        direct.insert(direct.end(), producer.edges.begin(), producer.edges.end());
      else
        direct.push_back(edge);
    }
    std::ranges::sort(direct, {}, &GraphEdge::producer);
    direct.erase(std::ranges::unique(direct, {}, &GraphEdge::producer).begin(), direct.end());
    task.edges = std::move(direct);
    task.seen_through =
        task.kind == TaskKind::kJoin &&
        task.edges.size() * consumers[index] <= kMostGrowth * (recorded + consumers[index]);
  }
  for (GraphTask& task : graph.tasks) {
    if (task.seen_through) task.edges = {};
  }
}

// The elements of one argument lie in [begin, end).
struct Reach {
  std::uint32_t tensor;
  std::uint64_t begin;
  std::uint64_t end;
  ArgumentRef argument;
  // The greatest `end` of this and the earlier reaches on its tensor.
  std::uint64_t farthest = 0;
};

class Explainer {
 public:
  explicit Explainer(const TaskGraph& graph) : graph_(graph), reaches_(graph.tasks.size()) {}

  std::vector<EdgeReason> explain(std::uint32_t producer, std::uint32_t consumer) {
    if (graph_.tasks[consumer].kind == TaskKind::kJoin) return {{Cause::kJoin}};
    // Each producer of a join conflicts with each of its consumers, so one can speak for all.
    while (graph_.tasks[producer].kind == TaskKind::kJoin) {
      producer = graph_.tasks[producer].edges.front().producer;
    }
    const bool has_call = graph_.tasks[producer].kind == TaskKind::kGraph ||
                          graph_.tasks[consumer].kind == TaskKind::kGraph;
    std::vector<EdgeReason> reasons = conflicts(producer, consumer, has_call);
    if (reasons.empty() && has_call) reasons = shared_boundaries(producer, consumer);
    if (reasons.empty()) reasons.push_back(reason_without_elements(producer, consumer));
    return reasons;
  }

 private:
  // Sorted by tensor and start. A call has those of its nodes, on the tensors that it was passed.
  const std::vector<Reach>& reaches_of(std::uint32_t index) {
    if (reaches_[index]) return *reaches_[index];
    const GraphTask& task = graph_.tasks[index];
    std::vector<Reach> reaches;
    for (std::uint32_t node = task.first_node; node < task.first_node + task.nodes; ++node) {
      for (const Reach& reach : reaches_of(node)) {
        if (graph_.tensors[reach.tensor].call != index) reaches.push_back(reach);
      }
    }
    for (std::uint32_t use = 0; task.kind != TaskKind::kGraph && use < task.uses.size(); ++use) {
      if (const std::optional<Reach> reach = reach_of({index, use})) reaches.push_back(*reach);
    }
    std::ranges::sort(reaches, {}, [](const Reach& one) {
      return std::tuple(one.tensor, one.begin, one.argument);
    });
    const Reach* before = nullptr;
    for (Reach& reach : reaches) {
      const bool follows = before != nullptr && before->tensor == reach.tensor;
      reach.farthest = std::max(reach.end, follows ? before->farthest : 0);
      before = &reach;
    }
    return reaches_[index].emplace(std::move(reaches));
  }

  // Empty for an argument that can never conflict.
  [[nodiscard]] std::optional<Reach> reach_of(ArgumentRef argument) const {
    const TensorUse& use = graph_.use(argument);
    if (graph_.tensors[use.tensor].direction == Direction::kIn || use.layout.elements() == 0) {
      return std::nullopt;
    }
    return Reach{use.tensor, use.offset, use.offset + use.layout.extent(), argument};
  }

  // The strongest, if the two arguments were to share an element.
  [[nodiscard]] std::optional<Cause> cause_of(ArgumentRef earlier, ArgumentRef later) const {
    const Access first = graph_.use(earlier).access;
    const Access second = graph_.use(later).access;
    if (graph_.tasks[earlier.task].kind == TaskKind::kAllocation) return Cause::kCreator;
    if (first == second && (first == Access::kRead || first == Access::kReduce)) return {};
    if (!writes(first)) return Cause::kWriteAfterRead;
    if (graph_.tasks[later.task].is_predicate_operand(later.index)) return Cause::kPredicate;
    return reads(second) ? Cause::kReadAfterWrite : Cause::kWriteAfterWrite;
  }

  [[nodiscard]] bool share_an_element(ArgumentRef earlier, ArgumentRef later) const {
    return graph_.use(earlier).shares_an_element_with(graph_.use(later));
  }

  std::vector<EdgeReason> conflicts(std::uint32_t producer, std::uint32_t consumer,
                                    bool one_per_tensor) {
    const std::vector<Reach>& earlier = reaches_of(producer);
    std::vector<EdgeReason> reasons;
    for (const Reach& later : reaches_of(consumer)) {
      auto other = std::ranges::upper_bound(
          earlier, std::pair(later.tensor, later.begin), {},
          [](const Reach& one) { return std::pair(one.tensor, one.farthest); });
      for (; other != earlier.end() && other->tensor == later.tensor && other->begin < later.end;
           ++other) {
        const std::optional<Cause> cause = cause_of(other->argument, later.argument);
        const auto is_alike = [&](const EdgeReason& known) {
          return known.cause == cause && graph_.use(known.later).tensor == later.tensor;
        };
        if (!cause || (one_per_tensor && std::ranges::any_of(reasons, is_alike))) continue;
        if (share_an_element(other->argument, later.argument)) {
          reasons.push_back({*cause, other->argument, later.argument});
        }
      }
    }
    std::ranges::sort(reasons, {},
                      [](const EdgeReason& one) { return std::pair(one.later, one.earlier); });
    return reasons;
  }

  [[nodiscard]] std::vector<EdgeReason> shared_boundaries(std::uint32_t producer,
                                                          std::uint32_t consumer) const {
    std::vector<EdgeReason> reasons;
    for (std::uint32_t second = 0; second < graph_.tasks[consumer].uses.size(); ++second) {
      const std::optional<Reach> later = reach_of({consumer, second});
      for (std::uint32_t first = 0; later && first < graph_.tasks[producer].uses.size(); ++first) {
        const std::optional<Reach> earlier = reach_of({producer, first});
        if (earlier && share_an_element(earlier->argument, later->argument)) {
          reasons.push_back({Cause::kCallBoundary, earlier->argument, later->argument});
        }
      }
    }
    return reasons;
  }

  // no_dep waits for a tensor's creator even if the view is empty.
  [[nodiscard]] EdgeReason reason_without_elements(std::uint32_t producer,
                                                   std::uint32_t consumer) const {
    for (std::uint32_t second = 0; second < graph_.tasks[consumer].uses.size(); ++second) {
      const TensorUse& later = graph_.use({consumer, second});
      const GraphTensor& tensor = graph_.tensors[later.tensor];
      if (later.layout.elements() != 0 || tensor.direction != Direction::kTemp) continue;
      for (std::uint32_t first = 0; first < graph_.tasks[producer].uses.size(); ++first) {
        const TensorUse& made = graph_.use({producer, first});
        if (made.tensor == later.tensor && made.access == Access::kWrite &&
            made.layout.elements() == tensor.elements) {
          return {Cause::kCreator, {producer, first}, {consumer, second}};
        }
      }
    }
    return {Cause::kExplicit};
  }

  const TaskGraph& graph_;
  std::vector<std::optional<std::vector<Reach>>> reaches_;
};

}  // namespace

void explain_edges(TaskGraph& graph) {
  see_through_joins(graph);
  Explainer explainer(graph);
  for (std::uint32_t consumer = 0; consumer < graph.tasks.size(); ++consumer) {
    for (GraphEdge& edge : graph.tasks[consumer].edges) {
      edge.reasons = explainer.explain(edge.producer, consumer);
    }
  }
}

}  // namespace lockstep::conformance
