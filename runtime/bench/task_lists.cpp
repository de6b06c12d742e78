#include "runtime/bench/task_lists.h"

#include <algorithm>
#include <optional>
#include <set>

#include "runtime/base/random.h"

namespace lockstep::bench {
namespace {

constexpr std::uint32_t kStencilWidth = 64;
constexpr std::uint32_t kRandomCells = 1'024;

// `cells_of` gives a task's operands as cell numbers.
TaskList make_list(std::string shape, const std::function<CellTask(std::uint32_t)>& cells_of) {
  TaskList list{std::move(shape), 0, {}};
  for (std::uint32_t task = 0; task < kListedTasks; ++task) {
    const auto [first, second, out] = cells_of(task);
    list.tasks.push_back({first * kWordsPerCell, second * kWordsPerCell, out * kWordsPerCell});
    const std::size_t cells = std::max({first, second, out}) + 1;
    list.words = std::max(list.words, cells * kWordsPerCell);
  }
  return list;
}

CellTask chain(std::uint32_t /*task*/) { return {0, 1, 0}; }

CellTask independent(std::uint32_t task) { return {2 * task, 2 * task + 1, 2 * task}; }

// Two rows of a ring take turns as the source.
CellTask stencil(std::uint32_t task) {
  const std::uint32_t x = task % kStencilWidth;
  const std::uint32_t source = task / kStencilWidth % 2 * kStencilWidth;
  return {source + x, source + (x + 1) % kStencilWidth, kStencilWidth - source + x};
}

}  // namespace

Workload TaskList::workload() const {
  return {static_cast<std::uint32_t>(tasks.size()), words, [this](Words& memory) {
            for (const CellTask& task : tasks) task.run(memory.data());
          }};
}

std::vector<TaskList> task_lists(std::uint64_t seed) {
  Random random(seed);
  const auto scattered = [&](std::uint32_t /*task*/) {
    return CellTask{random.below(kRandomCells), random.below(kRandomCells),
                    random.below(kRandomCells)};
  };
  return {make_list("chain", chain), make_list("independent", independent),
          make_list("stencil", stencil), make_list("random", scattered)};
}

Edges edges_of(const TaskList& list) {
  struct Users {
    std::optional<std::uint32_t> writer;
    std::vector<std::uint32_t> readers;
  };
  std::vector<Users> cells(list.words / kWordsPerCell);
  Edges edges;
  for (std::uint32_t task = 0; task < list.tasks.size(); ++task) {
    Users& first = cells[list.tasks[task].first / kWordsPerCell];
    Users& second = cells[list.tasks[task].second / kWordsPerCell];
    Users& out = cells[list.tasks[task].out / kWordsPerCell];

    std::set<std::uint32_t> earlier(out.readers.begin(), out.readers.end());
    if (first.writer) earlier.insert(*first.writer);
    if (second.writer) earlier.insert(*second.writer);
    // Readers already wait for the last writer, and a needless edge would slow the peer.
    if (out.writer && out.readers.empty()) earlier.insert(*out.writer);
    for (const std::uint32_t before : earlier) edges.pairs.emplace_back(before, task);
    if (earlier.empty()) edges.roots.push_back(task);

    first.readers.push_back(task);
    second.readers.push_back(task);
    out = {task, {}};
  }
  return edges;
}

}  // namespace lockstep::bench
