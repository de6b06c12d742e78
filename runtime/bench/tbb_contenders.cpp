#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <optional>

#include "runtime/bench/contenders.h"

namespace lockstep::bench {
namespace {

namespace flow = tbb::flow;

class FlowGraph : public Contender {
 public:
  FlowGraph(const TaskList& list, std::uint32_t threads, bool keeps_graph)
      : list_(list),
        edges_(edges_of(list)),
        words_(initial_words(list.words)),
        keeps_graph_(keeps_graph),
        limit_(tbb::global_control::max_allowed_parallelism, threads),
        arena_(static_cast<int>(threads)) {
    nodes_.reserve(list.tasks.size());
  }

  void prepare() override {
    if (keeps_graph_) return;
    nodes_.clear();
    graph_.reset();
  }

  void run() override {
    arena_.execute([&] {
      if (!graph_) build();
      for (const std::uint32_t root : edges_.roots) nodes_[root].try_put({});
      graph_->wait_for_all();
    });
  }

  Words result() override { return words_; }

 private:
  void build() {
    graph_.emplace();
    for (const CellTask& task : list_.tasks) {
      nodes_.emplace_back(*graph_,
                          [task, words = words_.data()](flow::continue_msg) { task.run(words); });
    }
    for (const auto& [earlier, later] : edges_.pairs) {
      flow::make_edge(nodes_[earlier], nodes_[later]);
    }
  }

  const TaskList& list_;
  Edges edges_;
  Words words_;
  bool keeps_graph_;
  tbb::global_control limit_;
  tbb::task_arena arena_;
  std::optional<flow::graph> graph_;
  std::vector<flow::continue_node<flow::continue_msg>> nodes_;
};

}  // namespace

std::unique_ptr<Contender> tbb_run(const TaskList& list, std::uint32_t threads) {
  return std::make_unique<FlowGraph>(list, threads, /*keeps_graph=*/false);
}

std::unique_ptr<Contender> tbb_replay(const TaskList& list, std::uint32_t threads) {
  return std::make_unique<FlowGraph>(list, threads, /*keeps_graph=*/true);
}

}  // namespace lockstep::bench
