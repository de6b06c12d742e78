// The task lists that Lockstep and its peers all run.
#pragma once

#include <array>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "runtime/bench/workload.h"

namespace lockstep::bench {

// A cell is the first word of a cache line, so that no contender suffers false sharing.
constexpr std::uint32_t kWordsPerCell = 16;
constexpr std::uint32_t kListedTasks = 16'384;
constexpr std::uint32_t kMostInputs = 4;

// Both kinds of task name an operand by the position of its first word. Two operands are the same
// or disjoint, so that is all that a peer needs to order tasks.
struct CellTask {
  std::array<std::uint32_t, 2> inputs;
  std::uint32_t out;

  [[nodiscard]] std::span<const std::uint32_t> reads() const { return inputs; }
  void run(std::uint32_t* words) const { words[out] = mix(words[inputs[0]], words[inputs[1]]); }
};

// A rectangle of one of a list's matrices.
struct Tile {
  std::uint32_t matrix;
  std::uint32_t top;
  std::uint32_t left;
  std::uint32_t rows;
  std::uint32_t columns;
};

// Where a tile's words are.
template <class Word>
struct Patch {
  Word* first;
  std::size_t rows;
  std::size_t columns;
  std::size_t stride;
};

// Folds the inputs into one word, mixes that `rounds` times, and mixes it into all of `out`. It is
// never inlined, so every contender runs the same instructions.
void update_tile(std::span<const Patch<const std::uint32_t>> inputs, std::uint32_t rounds,
                 const Patch<std::uint32_t>& out);

// Reads up to kMostInputs tiles and updates one.
struct TileTask {
  std::uint32_t input_count = 0;
  std::uint32_t rounds = 0;
  std::array<std::uint32_t, kMostInputs> inputs{};
  std::uint32_t out = 0;
  // The inputs, then the output. Each has its matrix's columns as its stride.
  std::array<Tile, kMostInputs + 1> tiles{};
  std::array<std::uint32_t, kMostInputs + 1> strides{};

  [[nodiscard]] std::span<const std::uint32_t> reads() const {
    return std::span(inputs).first(input_count);
  }
  void run(std::uint32_t* words) const;
};

// Some of a list's words, which Lockstep takes as one tensor.
struct Matrix {
  std::uint32_t first;
  std::uint32_t rows;
  std::uint32_t columns;

  [[nodiscard]] std::uint32_t words() const { return rows * columns; }
};

struct TaskList {
  std::string shape;
  // Back to back. Cells are in one matrix of one row.
  std::vector<Matrix> matrices;
  std::variant<std::vector<CellTask>, std::vector<TileTask>> tasks;

  [[nodiscard]] std::size_t words() const {
    return matrices.back().first + matrices.back().words();
  }
  [[nodiscard]] std::uint32_t size() const;
  [[nodiscard]] bool has_cells() const { return tasks.index() == 0; }
  // Calls visit(task) in order, with the task's own type.
  void for_each(const auto& visit) const {
    std::visit(
        [&](const auto& all) {
          for (const auto& task : all) visit(task);
        },
        tasks);
  }
  // Borrows this list.
  [[nodiscard]] Workload workload() const;
};

// Chain, independent, stencil and random. The seed picks the last.
[[nodiscard]] std::vector<TaskList> cell_lists(std::uint64_t seed);
// The seed picks the matrices, their tile sizes, the mix of arities and how far operands stray.
[[nodiscard]] TaskList drawn_list(std::uint64_t seed);
// A diamond, and one more task behind it.
[[nodiscard]] TaskList five_tasks();
// Task Bench's stencil: at each step, each of `width` tasks reads its own and its neighbours'
// results of the step before.
[[nodiscard]] TaskList long_task_stencil(std::uint32_t width, std::uint32_t steps,
                                         std::uint32_t rounds);

// For the interfaces that have only the built-in kernels: the cells after one run from
// initial_words(), if each task adds its inputs.
[[nodiscard]] Words sums_of(const TaskList& cells);

// For peers that infer nothing: the read-after-write, write-after-write and write-after-read edges.
struct Edges {
  // (earlier, later), each pair once.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;
  // The tasks that wait for nothing.
  std::vector<std::uint32_t> roots;
};

[[nodiscard]] Edges edges_of(const TaskList& list);

}  // namespace lockstep::bench
