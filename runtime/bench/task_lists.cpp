#include "runtime/bench/task_lists.h"

#include <algorithm>
#include <optional>
#include <set>
#include <unordered_map>

#include "runtime/base/random.h"

namespace lockstep::bench {
namespace {

constexpr std::uint32_t kStencilWidth = 64;
constexpr std::uint32_t kRandomCells = 1'024;

// `cells_of` gives a task's operands as cell numbers.
TaskList cell_list(std::string shape, std::uint32_t count,
                   const std::function<CellTask(std::uint32_t)>& cells_of) {
  std::vector<CellTask> tasks;
  std::uint32_t cells = 0;
  for (std::uint32_t task = 0; task < count; ++task) {
    const auto [inputs, out] = cells_of(task);
    tasks.push_back({{inputs[0] * kWordsPerCell, inputs[1] * kWordsPerCell}, out * kWordsPerCell});
    cells = std::max(cells, std::max({inputs[0], inputs[1], out}) + 1);
  }
  return {std::move(shape), {{0, 1, cells * kWordsPerCell}}, std::move(tasks)};
}

CellTask chain(std::uint32_t /*task*/) { return {{0, 1}, 0}; }

CellTask independent(std::uint32_t task) { return {{2 * task, 2 * task + 1}, 2 * task}; }

// Two rows of a ring take turns as the source.
CellTask stencil(std::uint32_t task) {
  const std::uint32_t x = task % kStencilWidth;
  const std::uint32_t source = task / kStencilWidth % 2 * kStencilWidth;
  return {{source + x, source + (x + 1) % kStencilWidth}, kStencilWidth - source + x};
}

// The last tile is the output.
TileTask tile_task(std::span<const Matrix> matrices, std::span<const Tile> tiles,
                   std::uint32_t rounds) {
  TileTask task{.input_count = static_cast<std::uint32_t>(tiles.size() - 1), .rounds = rounds};
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    const Matrix& matrix = matrices[tiles[i].matrix];
    task.tiles[i] = tiles[i];
    task.strides[i] = matrix.columns;
    (i < task.input_count ? task.inputs[i] : task.out) =
        matrix.first + tiles[i].top * matrix.columns + tiles[i].left;
  }
  return task;
}

}  // namespace

[[gnu::noinline]] void update_tile(std::span<const Patch<const std::uint32_t>> inputs,
                                   std::uint32_t rounds, const Patch<std::uint32_t>& out) {
  const auto for_each_word = [](const auto& patch, const auto& visit) {
    for (std::size_t row = 0; row < patch.rows; ++row) {
      for (auto& word : std::span(patch.first + row * patch.stride, patch.columns)) visit(word);
    }
  };
  std::uint32_t folded = 0;
  for (const auto& input : inputs) {
    folded = mix(folded, 0);
    for_each_word(input, [&](std::uint32_t word) { folded += word; });
  }
  for (std::uint32_t round = 0; round < rounds; ++round) folded = mix(folded, round);
  for_each_word(out, [&](std::uint32_t& word) { word = mix(word, folded); });
}

void TileTask::run(std::uint32_t* words) const {
  std::array<Patch<const std::uint32_t>, kMostInputs> patches;
  for (std::uint32_t i = 0; i < input_count; ++i) {
    patches[i] = {words + inputs[i], tiles[i].rows, tiles[i].columns, strides[i]};
  }
  const Tile& last = tiles[input_count];
  update_tile(std::span(patches).first(input_count), rounds,
              {words + out, last.rows, last.columns, strides[input_count]});
}

std::uint32_t TaskList::size() const {
  return std::visit([](const auto& all) { return static_cast<std::uint32_t>(all.size()); }, tasks);
}

Workload TaskList::workload() const {
  return {size(), words(),
          [this](Words& memory) { for_each([&](const auto& task) { task.run(memory.data()); }); }};
}

std::vector<TaskList> cell_lists(std::uint64_t seed) {
  Random random(seed);
  const auto scattered = [&](std::uint32_t /*task*/) {
    return CellTask{{random.below(kRandomCells), random.below(kRandomCells)},
                    random.below(kRandomCells)};
  };
  return {
      cell_list("chain", kListedTasks, chain), cell_list("independent", kListedTasks, independent),
      cell_list("stencil", kListedTasks, stencil), cell_list("random", kListedTasks, scattered)};
}

TaskList drawn_list(std::uint64_t seed) {
  Random random(seed);
  const auto between = [&](std::uint32_t low, std::uint32_t high) {
    return low + random.below(high - low + 1);
  };
  std::vector<Matrix> matrices;
  std::vector<Tile> tiles;
  for (std::uint32_t matrix = 0, count = between(2, 6), first = 0; matrix < count; ++matrix) {
    const std::uint32_t rows = between(1, 4);
    const std::uint32_t columns = between(1, 16);
    const Matrix drawn{first, rows * between(2, 32), columns * between(2, 32)};
    for (std::uint32_t top = 0; top < drawn.rows; top += rows) {
      for (std::uint32_t left = 0; left < drawn.columns; left += columns) {
        tiles.push_back({matrix, top, left, rows, columns});
      }
    }
    matrices.push_back(drawn);
    first += drawn.words();
  }
  // Operands lie within `reach` tiles of a place that moves on with each task.
  const auto all = static_cast<std::uint32_t>(tiles.size());
  const std::uint32_t reach = std::min(all, 4U << between(0, 10));
  const std::uint32_t fewest_inputs = between(0, 2);
  std::vector<TileTask> tasks;
  for (std::uint32_t task = 0; task < kListedTasks; ++task) {
    std::vector<Tile> operands(between(fewest_inputs, kMostInputs) + 1);
    for (Tile& operand : operands) operand = tiles[(task + random.below(reach)) % all];
    tasks.push_back(tile_task(matrices, operands, 0));
  }
  return {"drawn", std::move(matrices), std::move(tasks)};
}

TaskList five_tasks() {
  static constexpr std::array<CellTask, 5> kTasks{
      {{{0, 5}, 1}, {{1, 0}, 2}, {{1, 0}, 3}, {{2, 3}, 4}, {{4, 1}, 5}}};
  return cell_list("five", kTasks.size(), [](std::uint32_t task) { return kTasks[task]; });
}

TaskList long_task_stencil(std::uint32_t width, std::uint32_t steps, std::uint32_t rounds) {
  const std::vector<Matrix> matrices{{0, 2, width * kWordsPerCell}};
  const auto cell = [](std::uint32_t step, std::uint32_t x) {
    return Tile{0, step % 2, x * kWordsPerCell, 1, 1};
  };
  std::vector<TileTask> tasks;
  for (std::uint32_t step = 0; step < steps; ++step) {
    for (std::uint32_t x = 0; x < width; ++x) {
      std::vector<Tile> operands;
      for (std::uint32_t from = std::max(x, 1U) - 1; from < std::min(x + 2, width); ++from) {
        operands.push_back(cell(step, from));
      }
      operands.push_back(cell(step + 1, x));
      tasks.push_back(tile_task(matrices, operands, rounds));
    }
  }
  return {"stencil", matrices, std::move(tasks)};
}

Words sums_of(const TaskList& cells) {
  Words words = initial_words(cells.words());
  for (const auto& [inputs, out] : std::get<std::vector<CellTask>>(cells.tasks)) {
    words[out] = words[inputs[0]] + words[inputs[1]];
  }
  return words;
}

Edges edges_of(const TaskList& list) {
  struct Users {
    std::optional<std::uint32_t> writer;
    std::vector<std::uint32_t> readers;
  };
  std::unordered_map<std::uint32_t, Users> operands;
  Edges edges;
  std::uint32_t number = 0;
  list.for_each([&](const auto& task) {
    Users& out = operands[task.out];
    std::set<std::uint32_t> earlier(out.readers.begin(), out.readers.end());
    // Readers already wait for the last writer, and a needless edge would slow the peer.
    if (out.writer && out.readers.empty()) earlier.insert(*out.writer);
    for (const std::uint32_t input : task.reads()) {
      Users& users = operands[input];
      if (users.writer) earlier.insert(*users.writer);
      users.readers.push_back(number);
    }
    for (const std::uint32_t before : earlier) edges.pairs.emplace_back(before, number);
    if (earlier.empty()) edges.roots.push_back(number);
    out = {number++, {}};
  });
  return edges;
}

}  // namespace lockstep::bench
