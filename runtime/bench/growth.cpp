// Access patterns on which careless dependency inference takes quadratic time.
#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <cmath>
#include <fstream>

#include "runtime/bench/or_throw.h"
#include "runtime/bench/suites.h"
#include "runtime/device/capacity.h"
#include "runtime/worker/worker.h"

namespace lockstep::bench {
namespace {

constexpr std::array kGrowthTasks{10'000U, 100'000U, 1'000'000U};

// Tasks on one matrix: readers of all of it, then a writer for each tile, then more readers. Each
// has three arguments.
struct Pattern {
  std::string name;
  std::uint32_t tile_rows;
  std::uint32_t tile_columns;
  std::uint32_t tiles_down = 1;
  std::uint32_t tiles_across = 1;
  std::uint32_t readers_before = 0;
  std::uint32_t readers_after = 0;
};

// Two more tensors, of one word each, that tasks only read.
constexpr std::array<std::uint32_t, 1> kScale{3};
constexpr std::array<std::uint32_t, 1> kBias{5};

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
std::size_t sampled(std::uint32_t word, std::size_t elements) { return mix(word, 0) % elements; }

void read_kernel(const KernelContext& task) {
  const auto matrix = task.input<std::uint32_t>(0);
  std::uint32_t& result = task.inout<std::uint32_t>(2)[0];
  result = mix(result, matrix[sampled(result, matrix.size())] + task.input<std::uint32_t>(1)[0]);
}

void write_kernel(const KernelContext& task) {
  const std::uint32_t term = task.input<std::uint32_t>(0)[0] * task.input<std::uint32_t>(1)[0];
  const auto tile = task.inout<std::uint32_t>(2);
  for (std::uint32_t row = 0; row < tile.size(0); ++row) {
    for (std::uint32_t column = 0; column < tile.size(1); ++column) {
      tile(row, column) = mix(tile(row, column), term);
    }
  }
}

void run_sequentially(const Pattern& pattern, Words& words) {
  const Sizes sizes(pattern);
  const auto read = [&](std::uint32_t reader) {
    std::uint32_t& result = words[sizes.matrix + reader];
    result = mix(result, words[sampled(result, sizes.matrix)] + kBias[0]);
  };
  const auto write = [&](std::uint32_t top, std::uint32_t left) {
    for (std::uint32_t element = 0; element < pattern.tile_rows * pattern.tile_columns; ++element) {
      const std::uint32_t row = top + element / pattern.tile_columns;
      std::uint32_t& word = words[row * sizes.columns + left + element % pattern.tile_columns];
      word = mix(word, kScale[0] * kBias[0]);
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
        write_(or_throw(worker_.register_kernel("write", CoreType::kAiv, write_kernel))) {
    const std::span words(words_);
    args_.in("scale", kScale).in("bias", kBias);
    args_.inout("matrix", words.first(sizes_.matrix), Shape{sizes_.rows, sizes_.columns});
    if (sizes_.readers > 0) args_.inout("results", words.last(sizes_.readers));
  }

  void run() override { or_throw(worker_.run(args_, orchestrate_, {.threads = threads_})); }
  Words result() override { return words_; }

  // The packet and the scheduler's state.
  [[nodiscard]] std::uint64_t device_bytes() {
    const Packet packet = or_throw(worker_.build(args_, orchestrate_)).serialize();
    const SlotCapacity needed = SlotCapacity::needed_by(
        or_throw(CheckedPacket::check(packet, worker_.kernels())), worker_.arch());
    return needed.packet_bytes + needed.state_bytes;
  }

 private:
  void submit(Orchestration& graph) const {
    const Tensor scale = graph.tensor("scale");
    const Tensor bias = graph.tensor("bias");
    const Tensor matrix = graph.tensor("matrix");
    const Tensor results = sizes_.readers > 0 ? graph.tensor("results") : Tensor();
    const auto read = [&](std::uint32_t reader) {
      const Tensor result = results.slice(0, reader, reader + 1);
      graph.submit(read_, TaskArgs().add_input(matrix, bias).add_inout(result));
    };
    const auto write = [&](std::uint32_t top, std::uint32_t left) {
      const Tensor tile = matrix.slice(0, top, top + pattern_.tile_rows)
                              .slice(1, left, left + pattern_.tile_columns);
      graph.submit(write_, TaskArgs().add_input(scale, bias).add_inout(tile));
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
  RunArgs args_;
  Orchestrate orchestrate_ = [this](Orchestration& graph) { submit(graph); };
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

// Each has exactly this many tasks, which must be even.
std::vector<Pattern> growth_patterns(std::uint32_t tasks) {
  return {
      tile_grid("tiles", tasks, 0),
      {.name = "columns", .tile_rows = 4, .tile_columns = 1, .tiles_across = tasks},
      tile_grid("fan-in", tasks - 1, 1),
      {.name = "readers-then-writer",
       .tile_rows = 4,
       .tile_columns = 4,
       .readers_before = tasks - 1},
      tile_grid("tiles-then-readers", tasks / 2, tasks / 2),
  };
}

double resident_bytes() {
  std::ifstream pages("/proc/self/statm");
  double all = kMissing;
  double resident = kMissing;
  pages >> all >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE));
}

// The process holds the simulated device too, so `host` is what it gains beyond the device's bytes.
Counters bytes_per_task(const Pattern& pattern, std::uint32_t tasks, std::uint32_t threads) {
  PatternRun run(pattern, threads);
  malloc_trim(0);
  const double before = resident_bytes();
  run.run();
  malloc_trim(0);
  const double gained = resident_bytes() - before;
  const auto device = static_cast<double>(run.device_bytes());
  return {{"device", device / tasks}, {"host", (gained - device) / tasks}};
}

}  // namespace

Summarize add_growth(const Setting& setting) {
  std::vector<std::string> counts;
  for (const std::uint32_t tasks : kGrowthTasks) {
    counts.push_back(std::to_string(tasks));
    for (const Pattern& pattern : growth_patterns(tasks)) {
      const Workload workload{tasks, Sizes(pattern).words,
                              [pattern](Words& words) { run_sequentially(pattern, words); }};
      add_benchmark(fmt::format("growth/{}/{}", pattern.name, tasks), workload,
                    [=] { return std::make_unique<PatternRun>(pattern, setting.threads); });
      if (tasks != kGrowthTasks.back()) continue;
      add_counters(fmt::format("growth/{}/bytes", pattern.name), Repeat::kOnce,
                   [=] { return bytes_per_task(pattern, tasks, setting.threads); });
    }
  }
  return [counts](const Figures& figures) {
    Table table("ns per task, by tasks", counts);
    table.column("growth").column("device bytes per task").column("host bytes per task");
    std::vector<double> growths;
    std::vector<double> bytes;
    for (const Pattern& pattern : growth_patterns(kGrowthTasks.front())) {
      const std::string row = "growth/" + pattern.name;
      std::vector<double> values = row_of(figures, row, counts);
      growths.push_back(values.back() / values.front());
      bytes.push_back(figures[row + "/bytes/device"]);
      values.insert(values.end(), {growths.back(), bytes.back(), figures[row + "/bytes/host"]});
      table.add(pattern.name, values);
    }
    using enum Target::Bound;
    return Findings{table.text(),
                    {{"From 10,000 to 1,000,000 tasks: time per task, worst pattern", kAtMost, 2,
                      "x", most(growths)},
                     {"Packet and device state per 3-argument task, worst pattern", kAtMost, 256,
                      " B", most(bytes)}}};
  };
}

}  // namespace lockstep::bench
