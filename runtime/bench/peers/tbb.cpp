#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/version.h>

#include <optional>

#include "runtime/bench/contenders.h"

namespace lockstep::bench {
namespace {

namespace flow = tbb::flow;

class FlowGraph : public PeerContender {
 public:
  FlowGraph(const TaskList& list, std::uint32_t threads, bool keeps_graph)
      : PeerContender(list),
        edges_(edges_of(list)),
        keeps_graph_(keeps_graph),
        limit_(tbb::global_control::max_allowed_parallelism, threads),
        arena_(static_cast<int>(threads)) {
    nodes_.reserve(list.size());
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

 private:
  void build() {
    graph_.emplace();
    list_.for_each([&](const auto& task) {
      nodes_.emplace_back(*graph_,
                          [&task, words = words_.data()](flow::continue_msg) { task.run(words); });
    });
    for (const auto& [earlier, later] : edges_.pairs) {
      flow::make_edge(nodes_[earlier], nodes_[later]);
    }
  }

  Edges edges_;
  bool keeps_graph_;
  tbb::global_control limit_;
  tbb::task_arena arena_;
  std::optional<flow::graph> graph_;
  std::vector<flow::continue_node<flow::continue_msg>> nodes_;
};

}  // namespace

Peer tbb_peer() {
  return {"tbb", "oneTBB", TBB_runtime_version(), make_contender<FlowGraph, /*keeps_graph=*/false>,
          make_contender<FlowGraph, /*keeps_graph=*/true>};
}

}  // namespace lockstep::bench
