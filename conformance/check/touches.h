// What tasks touch, and a state for each element that they touch.
#pragma once

#include <deque>
#include <vector>

#include "conformance/check/findings.h"
#include "runtime/kernel/table.h"

namespace lockstep::conformance {

struct Touch {
  Party party;
  std::uint32_t tensor;
  Access access;
  // Null for all of the argument's view.
  const Runs* exactly = nullptr;
};

// In submission order. It borrows the graph.
class Touches {
 public:
  explicit Touches(const FlatGraph& graph) : graph_(&graph) {}
  Touches(Touches&&) = default;
  Touches& operator=(Touches&&) = default;
  ~Touches() = default;

  // What kernel tasks declare, on the tensors that some task writes. For the built-in `stamp`,
  // which must declare more than it touches, its stores.
  [[nodiscard]] static Touches declared(const FlatGraph& graph, const KernelTable& kernels);

  // Borrows what the touch does.
  void add(const Touch& touch) { list_.push_back(touch); }
  void add(Touch touch, Runs elements);
  template <class Test>
  [[nodiscard]] Touches only(const Test& test) const {
    Touches kept(*graph_);
    for (const Touch& touch : list_) {
      if (test(touch)) kept.add(touch);
    }
    return kept;
  }

  [[nodiscard]] const FlatGraph& graph() const { return *graph_; }
  [[nodiscard]] std::span<const Touch> list() const { return list_; }
  // Valid until `storage` changes.
  [[nodiscard]] const Runs& elements_of(const Touch& touch, Runs& storage) const;
  [[nodiscard]] Runs shared_by(const Touch& left, const Touch& right) const;

 private:
  const FlatGraph* graph_;
  std::vector<Touch> list_;
  std::deque<Runs> owned_;
};

// A 32-bit state, at first 0, for each element. Neighbours that no touch parts share one, so a
// tensor that is used in tiles takes one for each tile.
class ElementStates {
 public:
  // They must outlive it.
  explicit ElementStates(const Touches& touches);

  // Replaces each state that the touch meets with next(state).
  template <class Next>
  void update(const Touch& touch, const Next& next) {
    Cells& cells = tensors_[touch.tensor];
    for (const Run& run : touches_.elements_of(touch, storage_)) {
      std::uint32_t* const end = states_.data() + cells.first + run.end / cells.size;
      for (std::uint32_t* state = end - (run.end - run.begin) / cells.size; state != end; ++state)
        *state = next(*state);
    }
  }

 private:
  struct Cells {
    std::int64_t size = 0;
    std::int64_t end = 0;
    std::size_t first = 0;
  };

  const Touches& touches_;
  std::vector<Cells> tensors_;
  std::vector<std::uint32_t> states_;
  Runs storage_;
};

// Whether the task's kernel is this built-in one.
[[nodiscard]] bool runs_builtin(const FlatGraph& graph, const KernelTable& kernels,
                                std::uint32_t task, std::string_view name,
                                void (*function)(const KernelContext&));

}  // namespace lockstep::conformance
