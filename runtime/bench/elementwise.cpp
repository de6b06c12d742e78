// The built-in elementwise kernels beside memcpy, on one thread.
#include <fmt/core.h>

#include <cstring>

#include "runtime/bench/builtin_run.h"
#include "runtime/bench/suites.h"

namespace lockstep::bench {
namespace {

constexpr float kConstant = 3;

struct Extent {
  const char* name;
  std::uint32_t elements;
  // Each works on the same tensors.
  std::uint32_t tasks;
};

constexpr std::array kTinyExtents{Extent{"1", 1, 4096}, Extent{"16", 16, 4096}};
// Three of the first fit in a core's cache, and one of the second fits in no cache.
constexpr std::array kLargeExtents{Extent{"128KiB", 32 << 10, 256}, Extent{"64MiB", 16 << 20, 1}};

struct Elementwise {
  const char* name;
  KernelId Builtins::* kernel;
  std::uint32_t inputs;
  bool takes_scalar;
  // Of c, after so many tasks.
  float (*expected)(float a, float b, float tasks);

  [[nodiscard]] bool accumulates() const { return kernel == &Builtins::accumulate; }
  // How many tensors it reads, and how many it writes.
  [[nodiscard]] double streams() const { return inputs + (accumulates() ? 2 : 1); }
};

constexpr std::array kElementwise{
    Elementwise{"fill", &Builtins::fill, 0, true, [](float, float, float) { return kConstant; }},
    Elementwise{"copy", &Builtins::copy, 1, false, [](float a, float, float) { return a; }},
    Elementwise{"add", &Builtins::add, 2, false, [](float a, float b, float) { return a + b; }},
    Elementwise{"mul", &Builtins::mul, 2, false, [](float a, float b, float) { return a * b; }},
    Elementwise{"add_scalar", &Builtins::add_scalar, 1, true,
                [](float a, float, float) { return a + kConstant; }},
    Elementwise{"accumulate", &Builtins::accumulate, 1, false,
                [](float a, float, float tasks) { return a * tasks; }}};

// The elements of `a` are powers of two, so that their sums are exact.
struct Operands {
  explicit Operands(std::uint32_t elements) : a(elements), b(elements), c(elements) {
    for (std::uint32_t at = 0; at < elements; ++at) {
      a[at] = static_cast<float>(2 << at % 7);
      b[at] = static_cast<float>(at % 1021 + 5);
    }
  }
  std::vector<float> a;
  std::vector<float> b;
  std::vector<float> c;
};

void time_kernel(const Elementwise& kernel, const Extent& extent, const TimeRuns& time_runs) {
  Operands operands(extent.elements);
  RunArgs args = RunArgs().inout("c", operands.c);
  if (kernel.inputs > 0) args.in("a", operands.a);
  if (kernel.inputs > 1) args.in("b", operands.b);
  const auto submit = [&](Orchestration& graph, const Builtins& kernels) {
    TaskArgs task;
    if (kernel.accumulates()) task.add_inout(graph.tensor(0));
    for (std::uint32_t input = 1; input <= kernel.inputs; ++input) {
      task.add_input(graph.tensor(input));
    }
    if (!kernel.accumulates()) task.add_output(graph.tensor(0));
    if (kernel.takes_scalar) task.add_scalar(kConstant);
    for (std::uint32_t i = 0; i < extent.tasks; ++i) graph.submit(kernels.*kernel.kernel, task);
  };
  BuiltinRun run(args, submit, 1);
  const auto tasks = static_cast<float>(time_runs(run) * extent.tasks);
  run.copy_back();
  for (std::uint32_t at = 0; at < extent.elements; ++at) {
    if (operands.c[at] == kernel.expected(operands.a[at], operands.b[at], tasks)) continue;
    throw std::runtime_error(fmt::format("{} is wrong at element {}", kernel.name, at));
  }
}

// Between blocks of device memory, which are aligned as the kernels' tensors are.
class Memcpy : public Timed {
 public:
  explicit Memcpy(const Extent& extent) : extent_(extent) {
    std::ranges::fill(from_.bytes(), std::byte{1});
  }
  void run() override {
    for (std::uint32_t i = 0; i < extent_.tasks; ++i) {
      copy_(to_.bytes().data(), from_.bytes().data(), from_.size());
    }
  }

 private:
  Allocation allocate() {
    return or_throw(
        device_.memory().allocate(extent_.elements * sizeof(float), MemoryUse::kTensor));
  }

  // Volatile, so that no repeated copy is optimised away.
  void* (*volatile copy_)(void*, const void*, std::size_t) = std::memcpy;
  Extent extent_;
  Device device_{*architectures().front()};
  Allocation from_ = allocate();
  Allocation to_ = allocate();
};

std::string benchmark_name(const char* kernel, const Extent& extent) {
  return fmt::format("elementwise/{}/{}", kernel, extent.name);
}

Findings elementwise_findings(const Figures& figures) {
  Table table("f32 kernel");
  for (const Extent& extent : kTinyExtents) {
    table.column(fmt::format("ns per task on {}", extent.name));
  }
  for (const Extent& extent : kLargeExtents) table.column(fmt::format("GB/s on {}", extent.name));
  const auto bandwidth = [&](const char* name, double streams, const Extent& extent) {
    return streams * extent.elements * sizeof(float) / figures[benchmark_name(name, extent)];
  };
  const auto add_row = [&](const char* name, double streams) {
    table.add(name, std::array{figures[benchmark_name(name, kTinyExtents[0])],
                               figures[benchmark_name(name, kTinyExtents[1])],
                               bandwidth(name, streams, kLargeExtents[0]),
                               bandwidth(name, streams, kLargeExtents[1])});
  };
  for (const Elementwise& kernel : kElementwise) add_row(kernel.name, kernel.streams());
  add_row("memcpy", 2);

  Findings findings{table.text(), {}};
  for (const Extent& extent : kLargeExtents) {
    std::vector<double> shares;
    shares.reserve(kElementwise.size());
    for (const Elementwise& kernel : kElementwise) {
      shares.push_back(bandwidth(kernel.name, kernel.streams(), extent) /
                       bandwidth("memcpy", 2, extent));
    }
    findings.targets.push_back(
        {fmt::format("Slowest elementwise kernel on {}: bandwidth over memcpy's", extent.name),
         Target::Bound::kAtLeast, 80, "%", 100 * least(shares)});
  }
  return findings;
}

}  // namespace

Summarize add_elementwise() {
  for (const auto* extents : {&kTinyExtents, &kLargeExtents}) {
    for (const Extent& extent : *extents) {
      for (const Elementwise& kernel : kElementwise) {
        add_benchmark(benchmark_name(kernel.name, extent), extent.tasks,
                      [&](const TimeRuns& time_runs) { time_kernel(kernel, extent, time_runs); });
      }
    }
  }
  for (const Extent& extent : kLargeExtents) {
    add_benchmark(benchmark_name("memcpy", extent), extent.tasks, [&](const TimeRuns& time_runs) {
      Memcpy copies(extent);
      time_runs(copies);
    });
  }
  return elementwise_findings;
}

}  // namespace lockstep::bench
