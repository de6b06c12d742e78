// A program with its calls opened up and its views turned into real elements. It holds no data.
#pragma once

#include <optional>
#include <vector>

#include "props/reference/frame.h"

namespace lockstep::props {

struct Touch {
  TensorIndex tensor{};  // As the task's body knows it.
  Place place;
  // For a call, what its graph does through the parameter, which may be nothing.
  std::optional<Access> access;
  // The task waits for nothing on account of it.
  bool loose = false;
};

struct Node {
  const Step* step = nullptr;
  bool manual = false;  // Its scope is.
  // The arguments in order, and then a predicate's operand.
  std::vector<Touch> touches;
  // With each graph scalar replaced by what the top level passed for it.
  std::vector<Value> scalars;
  // For a call and for the top level: the body, and a node for each of its tasks.
  const Body* body = nullptr;
  std::vector<Node> nodes;
};

// It borrows the program.
struct Expansion {
  Node root;
  std::vector<const Tensor*> buffers;
  // The elements that the orchestration reads and sets, in order. In a program that is valid
  // when host-built, all of these could come before the first task.
  std::vector<Touch> elements;
};

// For a program that interpret accepts on some chip, or refuses only for deadlock.
[[nodiscard]] Expansion expand(const Program& program);

// One step of `caller`, as the root's only node. It is judged only as far as its views, and must
// otherwise be of sound form. It borrows all three.
[[nodiscard]] Result<Expansion> expand_step(const Graphs& graphs, const Body& caller,
                                            const Step& step);

// Every node under `parent` that is not a call, in order.
template <class Visit>
void for_each_leaf(const Node& parent, const Visit& visit) {
  for (const Node& node : parent.nodes) {
    if (node.body != nullptr) {
      for_each_leaf(node, visit);
    } else {
      visit(node);
    }
  }
}

// `parent` and every call under it, in order.
template <class Visit>
void for_each_frame(const Node& parent, const Visit& visit) {
  visit(parent);
  for (const Node& node : parent.nodes) {
    if (node.body != nullptr) for_each_frame(node, visit);
  }
}

// Whether this touch of the node needs its elements initialised, and whether it initialises them.
[[nodiscard]] bool needs_contents(const Node& leaf, const Touch& touch);
[[nodiscard]] bool initialises(const Node& leaf, const Touch& touch);

}  // namespace lockstep::props
