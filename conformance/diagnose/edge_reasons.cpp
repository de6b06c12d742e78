#include "conformance/diagnose/edge_reasons.h"

#include <algorithm>
#include <tuple>

namespace lockstep::conformance {
namespace {

// A join is kept if direct edges would be more than this many times its own.
constexpr std::uint64_t kMostGrowth = 2;

void see_through_joins(TaskGraph& graph) {
  std::vector<std::uint64_t> consumers(graph.tasks.size());
  std::vector<GraphEdge> direct;
  for (const GraphTask& task : graph.tasks) {
    for (const GraphEdge& edge : task.edges) ++consumers[edge.producer];
  }
  for (std::size_t index = 0; index < graph.tasks.size(); ++index) {
    GraphTask& task = graph.tasks[index];
    const std::uint64_t recorded = task.edges.size();
    direct.clear();
    for (const GraphEdge& edge : task.edges) {
      const GraphTask& producer = graph.tasks[edge.producer];
      if (producer.seen_through)
        direct.insert(direct.end(), producer.edges.begin(), producer.edges.end());
      else
        direct.push_back(edge);
    }
    std::ranges::sort(direct, {}, &GraphEdge::producer);
    direct.erase(std::ranges::unique(direct, {}, &GraphEdge::producer).begin(), direct.end());
    task.edges = direct;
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
  // A call's nodes come after it, so going backwards finds their reaches ready.
  explicit Explainer(const TaskGraph& graph) : graph_(graph), stretches_(graph.tasks.size()) {
    std::size_t uses = 0;
    for (const GraphTask& task : graph.tasks) uses += task.uses.size();
    reaches_.reserve(uses);
    for (std::uint32_t task = size32(graph.tasks); task-- > 0;) add_reaches(task);
  }

  // Valid until the next call.
  std::span<const EdgeReason> explain(std::uint32_t producer, std::uint32_t consumer) {
    reasons_.clear();
    if (graph_.tasks[consumer].kind == TaskKind::kJoin) {
      reasons_.push_back({Cause::kJoin});
      return reasons_;
    }
    // Each producer of a join conflicts with each of its consumers, so one can speak for all.
    while (graph_.tasks[producer].kind == TaskKind::kJoin) {
      producer = graph_.tasks[producer].edges.front().producer;
    }
    const bool has_call = graph_.tasks[producer].kind == TaskKind::kGraph ||
                          graph_.tasks[consumer].kind == TaskKind::kGraph;
    add_conflicts(producer, consumer, has_call);
    if (reasons_.empty() && has_call) add_shared_boundaries(producer, consumer);
    if (reasons_.empty()) reasons_.push_back(reason_without_elements(producer, consumer));
    return reasons_;
  }

 private:
  struct Stretch {
    std::size_t first;
    std::size_t count;
  };

  // Sorted by tensor and start. A call has those of its nodes, on the tensors that it was passed.
  [[nodiscard]] std::span<const Reach> reaches_of(std::uint32_t task) const {
    return std::span(reaches_).subspan(stretches_[task].first, stretches_[task].count);
  }

  void add_reaches(std::uint32_t index) {
    const GraphTask& task = graph_.tasks[index];
    const std::size_t first = reaches_.size();
    for (std::uint32_t node = task.first_node; node < task.first_node + task.nodes; ++node) {
      for (std::size_t at = 0; at < stretches_[node].count; ++at) {
        const Reach reach = reaches_of(node)[at];
        if (graph_.tensors[reach.tensor].call != index) reaches_.push_back(reach);
      }
    }
    for (std::uint32_t use = 0; task.kind != TaskKind::kGraph && use < task.uses.size(); ++use) {
      if (const std::optional<Reach> reach = reach_of({index, use})) reaches_.push_back(*reach);
    }
    const std::span reaches = std::span(reaches_).subspan(first);
    std::ranges::sort(reaches, {}, [](const Reach& one) {
      return std::tuple(one.tensor, one.begin, one.argument);
    });
    const Reach* before = nullptr;
    for (Reach& reach : reaches) {
      const bool follows = before != nullptr && before->tensor == reach.tensor;
      reach.farthest = std::max(reach.end, follows ? before->farthest : 0);
      before = &reach;
    }
    stretches_[index] = {first, reaches.size()};
  }

  // Empty for an argument that can never conflict.
  [[nodiscard]] std::optional<Reach> reach_of(ArgumentRef argument) const {
    const TensorUse& use = graph_.use(argument);
    if (graph_.tensors[use.tensor].direction == Direction::kIn) return std::nullopt;
    const std::uint64_t extent = use.layout.extent();
    if (extent == 0) return std::nullopt;
    return Reach{use.tensor, use.offset, use.offset + extent, argument};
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

  void add_conflicts(std::uint32_t producer, std::uint32_t consumer, bool one_per_tensor) {
    const std::span<const Reach> earlier = reaches_of(producer);
    auto start = earlier.begin();
    for (const Reach& later : reaches_of(consumer)) {
      const auto ends_before = [&](const Reach& one) {
        return one.tensor == later.tensor ? one.farthest <= later.begin : one.tensor < later.tensor;
      };
      start = std::partition_point(start, earlier.end(), ends_before);
      for (auto other = start;
           other != earlier.end() && other->tensor == later.tensor && other->begin < later.end;
           ++other) {
        const std::optional<Cause> cause = cause_of(other->argument, later.argument);
        const auto is_alike = [&](const EdgeReason& known) {
          return known.cause == cause && graph_.use(known.later).tensor == later.tensor;
        };
        if (!cause || (one_per_tensor && std::ranges::any_of(reasons_, is_alike))) continue;
        if (share_an_element(other->argument, later.argument)) {
          reasons_.push_back({*cause, other->argument, later.argument});
        }
      }
    }
    if (reasons_.size() < 2) return;
    std::ranges::sort(reasons_, {},
                      [](const EdgeReason& one) { return std::pair(one.later, one.earlier); });
  }

  void add_shared_boundaries(std::uint32_t producer, std::uint32_t consumer) {
    for (std::uint32_t second = 0; second < graph_.tasks[consumer].uses.size(); ++second) {
      const std::optional<Reach> later = reach_of({consumer, second});
      for (std::uint32_t first = 0; later && first < graph_.tasks[producer].uses.size(); ++first) {
        const std::optional<Reach> earlier = reach_of({producer, first});
        if (earlier && share_an_element(earlier->argument, later->argument)) {
          reasons_.push_back({Cause::kCallBoundary, earlier->argument, later->argument});
        }
      }
    }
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
  std::vector<Reach> reaches_;
  // By task.
  std::vector<Stretch> stretches_;
  std::vector<EdgeReason> reasons_;
};

}  // namespace

void explain_edges(TaskGraph& graph) {
  see_through_joins(graph);
  Explainer explainer(graph);
  std::size_t edges = 0;
  for (const GraphTask& task : graph.tasks) edges += task.edges.size();
  const auto all = std::make_shared<std::vector<EdgeReason>>();
  std::vector<std::uint32_t> counts;
  all->reserve(2 * edges);
  counts.reserve(edges);
  for (std::uint32_t consumer = 0; consumer < graph.tasks.size(); ++consumer) {
    for (const GraphEdge& edge : graph.tasks[consumer].edges) {
      const std::span<const EdgeReason> reasons = explainer.explain(edge.producer, consumer);
      for (const EdgeReason& reason : reasons) all->push_back(reason);
      counts.push_back(size32(reasons));
    }
  }
  // Only now will they move no more.
  const EdgeReason* next = all->data();
  auto count = counts.begin();
  for (GraphTask& task : graph.tasks) {
    for (GraphEdge& edge : task.edges) {
      edge.reasons = {next, *count++};
      next += edge.reasons.size();
    }
  }
  graph.reasons = all;
}

}  // namespace lockstep::conformance
