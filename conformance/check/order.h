// What the edges of a graph order, over the positions of FlatGraph::sequence().
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "conformance/check/flat_graph.h"

namespace lockstep::conformance {

class Order {
 public:
  // Gives a task's producers, as indices into its own frame's tasks.
  using Producers = std::function<std::span<const std::uint32_t>(std::uint32_t task)>;

  // By the build's own edges.
  explicit Order(const FlatGraph& graph);
  Order(const FlatGraph& graph, const Producers& producers);

  [[nodiscard]] std::uint32_t size() const { return size32(first_edge_) - 1; }
  // The positions that this one directly waits for, which are all lower.
  [[nodiscard]] std::span<const std::uint32_t> before(std::uint32_t position) const {
    return std::span(edges_).subspan(first_edge_[position],
                                     first_edge_[position + 1] - first_edge_[position]);
  }
  // For each position, whether a path joins it and this one, either way. Takes linear time.
  [[nodiscard]] std::vector<bool> ordered_with(std::uint32_t position) const;

 private:
  std::vector<std::uint32_t> first_edge_{0};
  std::vector<std::uint32_t> edges_;
};

}  // namespace lockstep::conformance
