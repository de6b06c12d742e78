#include "runtime/bench/listed_program.h"

#include "runtime/bench/or_throw.h"
#include "runtime/kernel/context.h"

namespace lockstep::bench {
namespace {

void cell_kernel(const KernelContext& task) {
  task.output<std::uint32_t>(2)[0] =
      mix(task.input<std::uint32_t>(0)[0], task.input<std::uint32_t>(1)[0]);
}

template <class Word>
Patch<Word> patch_of(const View<Word>& view) {
  return {view.data(), view.size(0), view.size(1), view.stride(0)};
}

void tile_kernel(const KernelContext& task) {
  const std::size_t count = task.call().args.size() - 1;
  std::array<Patch<const std::uint32_t>, kMostInputs> inputs;
  for (std::size_t i = 0; i < count; ++i) inputs[i] = patch_of(task.input<std::uint32_t>(i));
  update_tile(std::span(inputs).first(count), task.scalar<std::uint32_t>(0),
              patch_of(task.inout<std::uint32_t>(count)));
}

void submit_all(Orchestration& graph, KernelId kernel, const std::vector<CellTask>& tasks) {
  const Tensor cells = graph.tensor(0);
  const auto cell = [&](std::uint32_t word) { return cells.slice(0, word, word + 1); };
  for (const auto& [inputs, out] : tasks) {
    graph.submit(kernel,
                 TaskArgs().add_input(cell(inputs[0]), cell(inputs[1])).add_output(cell(out)));
  }
}

void submit_all(Orchestration& graph, KernelId kernel, const std::vector<TileTask>& tasks) {
  const auto view = [&](const Tile& tile) {
    return graph.tensor(tile.matrix)
        .slice(0, tile.top, tile.top + tile.rows)
        .slice(1, tile.left, tile.left + tile.columns);
  };
  for (const TileTask& task : tasks) {
    TaskArgs args;
    for (std::uint32_t i = 0; i < task.input_count; ++i) args.add_input(view(task.tiles[i]));
    graph.submit(kernel,
                 args.add_inout(view(task.tiles[task.input_count])).add_scalar(task.rounds));
  }
}

}  // namespace

KernelId register_list_kernel(KernelTable& kernels, const TaskList& list) {
  return or_throw(
      kernels.add({"mix", CoreType::kAiv, list.has_cells() ? cell_kernel : tile_kernel}));
}

RunArgs arguments_for(const TaskList& list, Words& words) {
  RunArgs args;
  for (const Matrix& matrix : list.matrices) {
    args.inout("m" + std::to_string(matrix.first),
               std::span(words).subspan(matrix.first, matrix.words()),
               list.has_cells() ? Shape(matrix.columns) : Shape(matrix.rows, matrix.columns));
  }
  return args;
}

Orchestrate orchestration_of(const TaskList& list, KernelId kernel) {
  return [&list, kernel](Orchestration& graph) {
    std::visit([&](const auto& tasks) { submit_all(graph, kernel, tasks); }, list.tasks);
  };
}

}  // namespace lockstep::bench
