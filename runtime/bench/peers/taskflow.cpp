#include <taskflow/taskflow.hpp>

#include "runtime/bench/contenders.h"

namespace lockstep::bench {
namespace {

// The caller sleeps while the executor's threads work.
class StaticTaskflow : public PeerContender {
 public:
  StaticTaskflow(const TaskList& list, std::uint32_t threads, bool keeps_graph)
      : PeerContender(list), edges_(edges_of(list)), keeps_graph_(keeps_graph), executor_(threads) {
    nodes_.reserve(list.size());
  }

  void prepare() override {
    if (keeps_graph_) return;
    nodes_.clear();
    graph_.clear();
  }

  void run() override {
    if (nodes_.empty()) build();
    executor_.run(graph_).wait();
  }

 private:
  void build() {
    list_.for_each([&](const auto& task) {
      nodes_.push_back(graph_.emplace([&task, words = words_.data()] { task.run(words); }));
    });
    for (const auto& [earlier, later] : edges_.pairs) nodes_[earlier].precede(nodes_[later]);
  }

  Edges edges_;
  bool keeps_graph_;
  tf::Taskflow graph_;
  std::vector<tf::Task> nodes_;
  tf::Executor executor_;
};

}  // namespace

Peer taskflow_peer() {
  return {"taskflow", "Taskflow", tf::version(),
          make_contender<StaticTaskflow, /*keeps_graph=*/false>,
          make_contender<StaticTaskflow, /*keeps_graph=*/true>};
}

}  // namespace lockstep::bench
