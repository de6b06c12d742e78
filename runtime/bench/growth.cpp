#include "runtime/bench/growth.h"

#include <cmath>

#include "runtime/bench/or_throw.h"
#include "runtime/worker/worker.h"

namespace lockstep::bench {
namespace {

// The words hold the matrix, then one result for each reader.
struct Sizes {
  explicit Sizes(const Pattern& pattern)
      : rows(pattern.tiles_down * pattern.tile_rows),
        columns(pattern.tiles_across * pattern.tile_columns),
        matrix(rows * columns),
        readers(pattern.readers_before + pattern.readers_after),
        words(matrix + readers) {}

  std::uint32_t rows;
  std::uint32_t columns;
  std::uint32_t matrix;
  std::uint32_t readers;
  std::uint32_t words;
};

// Calls read(reader) and write(top row, left column) in submission order.
void for_each_task(const Pattern& pattern, const auto& read, const auto& write) {
  std::uint32_t reader = 0;
  while (reader < pattern.readers_before) read(reader++);
  for (std::uint32_t down = 0; down < pattern.tiles_down; ++down) {
    for (std::uint32_t across = 0; across < pattern.tiles_across; ++across) {
      write(down * pattern.tile_rows, across * pattern.tile_columns);
    }
  }
  while (reader < pattern.readers_before + pattern.readers_after) read(reader++);
}

// A reader looks at one element, so that its kernel costs the same at every size.
std::size_t sampled(std::uint32_t reader, std::size_t elements) {
  return mix(reader, 0) % elements;
}

void read_kernel(const KernelContext& task) {
  const auto matrix = task.input<std::uint32_t>(0);
  std::uint32_t& result = task.inout<std::uint32_t>(1)[0];
  result = mix(result, matrix[sampled(task.scalar<std::uint32_t>(0), matrix.size())]);
}

void write_kernel(const KernelContext& task) {
  const auto tile = task.inout<std::uint32_t>(0);
  for (std::uint32_t row = 0; row < tile.size(0); ++row) {
    for (std::uint32_t column = 0; column < tile.size(1); ++column) {
      tile(row, column) = mix(tile(row, column), 0);
    }
  }
}

void run_sequentially(const Pattern& pattern, Words& words) {
  const Sizes sizes(pattern);
  const auto read = [&](std::uint32_t reader) {
    std::uint32_t& result = words[sizes.matrix + reader];
    result = mix(result, words[sampled(reader, sizes.matrix)]);
  };
  const auto write = [&](std::uint32_t top, std::uint32_t left) {
    for (std::uint32_t element = 0; element < pattern.tile_rows * pattern.tile_columns; ++element) {
      const std::uint32_t row = top + element / pattern.tile_columns;
      std::uint32_t& word = words[row * sizes.columns + left + element % pattern.tile_columns];
      word = mix(word, 0);
    }
  };
  for_each_task(pattern, read, write);
}

class PatternRun : public Contender {
 public:
  PatternRun(const Pattern& pattern, std::uint32_t threads)
      : pattern_(pattern),
        sizes_(pattern),
        threads_(threads),
        words_(initial_words(sizes_.words)),
        read_(or_throw(worker_.register_kernel("read", CoreType::kAiv, read_kernel))),
        write_(or_throw(worker_.register_kernel("write", CoreType::kAiv, write_kernel))) {}

  void run() override {
    const std::span words(words_);
    RunArgs args;
    args.inout("matrix", words.first(sizes_.matrix), Shape{sizes_.rows, sizes_.columns});
    if (sizes_.readers > 0) args.inout("results", words.last(sizes_.readers));
    or_throw(
        worker_.run(args, [&](Orchestration& graph) { submit(graph); }, {.threads = threads_}));
  }

  Words result() override { return words_; }

 private:
  void submit(Orchestration& graph) const {
    const Tensor matrix = graph.tensor("matrix");
    const Tensor results = sizes_.readers > 0 ? graph.tensor("results") : Tensor();
    const auto read = [&](std::uint32_t reader) {
      const Tensor result = results.slice(0, reader, reader + 1);
      graph.submit(read_, TaskArgs().add_input(matrix).add_inout(result).add_scalar(reader));
    };
    const auto write = [&](std::uint32_t top, std::uint32_t left) {
      const Tensor band = matrix.slice(0, top, top + pattern_.tile_rows);
      graph.submit(write_, TaskArgs().add_inout(band.slice(1, left, left + pattern_.tile_columns)));
    };
    for_each_task(pattern_, read, write);
  }

  Pattern pattern_;
  Sizes sizes_;
  std::uint32_t threads_;
  Words words_;
  Worker worker_;
  KernelId read_;
  KernelId write_;
};

// 2 x 2 tiles in a grid that is as square as their number allows.
Pattern tile_grid(std::string name, std::uint32_t tiles, std::uint32_t readers_after) {
  auto down = static_cast<std::uint32_t>(std::sqrt(tiles));
  while (tiles % down != 0) --down;
  return {.name = std::move(name),
          .tile_rows = 2,
          .tile_columns = 2,
          .tiles_down = down,
          .tiles_across = tiles / down,
          .readers_after = readers_after};
}

}  // namespace

std::vector<Pattern> growth_patterns(std::uint32_t tasks) {
  return {
      tile_grid("tiles", tasks, 0),
      {.name = "columns", .tile_rows = 4, .tile_columns = 1, .tiles_across = tasks},
      {.name = "readers-then-writer",
       .tile_rows = 4,
       .tile_columns = 4,
       .readers_before = tasks - 1},
      tile_grid("tiles-then-readers", tasks / 2, tasks / 2),
  };
}

Workload workload_of(const Pattern& pattern) {
  const Sizes sizes(pattern);
  return {sizes.readers + pattern.tiles_down * pattern.tiles_across, sizes.words,
          [pattern](Words& words) { run_sequentially(pattern, words); }};
}

std::unique_ptr<Contender> lockstep_run(const Pattern& pattern, std::uint32_t threads) {
  return std::make_unique<PatternRun>(pattern, threads);
}

}  // namespace lockstep::bench
