#include "runtime/bench/graphs.h"

#include <fmt/core.h>

#include <array>

#include "conformance/scenes/qwen/decode.h"
#include "runtime/bench/or_throw.h"
#include "runtime/bench/tables.h"
#include "runtime/build/builder.h"

namespace lockstep::bench {
namespace {

namespace qwen = conformance::qwen;

constexpr std::uint32_t kModelLayers = 40;
constexpr std::array kLayerCounts{0U, 1U, kModelLayers};

struct Way {
  const char* name;
  const char* title;
  qwen::Layers form;
  bool keeps_definitions;
};

constexpr std::array kWays{
    Way{"graph/tasks", "task by task", qwen::Layers::kTaskByTask, true},
    Way{"graph/cold", "graph calls, the first recording", qwen::Layers::kAsGraphCalls, false},
    Way{"graph/hits", "graph calls, all hits", qwen::Layers::kAsGraphCalls, true},
};

class DecodeBuild : public Timed {
 public:
  DecodeBuild(const Way& way, std::uint32_t layers) : way_(way) {
    // The tensors are those of the whole model, however few layers are used.
    size_.layers = kModelLayers;
    for (RunTensor& tensor : arguments_of(size_)) args_.add(std::move(tensor));
    size_.layers = layers;
  }

  void prepare() override {
    if (way_.keeps_definitions) return;
    builder_.definition_cache().set_limit(0);
    builder_.definition_cache().set_limit(DefinitionCache::kDefaultLimit);
  }

  void run() override {
    // The last build's storage goes back first, so that this one is warm.
    build_.reset();
    build_ = or_throw(builder_.build(
        args_, [this](Orchestration& graph) { submit_decode(graph, kernels_, size_, way_.form); }));
  }

  [[nodiscard]] bool built_as_named() const {
    const std::uint32_t calls = way_.form == qwen::Layers::kAsGraphCalls ? size_.layers : 0;
    const std::uint32_t records = way_.keeps_definitions ? 0 : std::min(calls, 1U);
    const std::uint32_t tasks = qwen::kTasksAroundLayers + qwen::kAllocationTasks + calls +
                                (size_.layers - calls) * qwen::kLayerTasks;
    return (*build_)->records == records && (*build_)->hits == calls - records &&
           (*build_)->labels.size() == tasks;
  }

 private:
  const Way& way_;
  qwen::Size size_ = qwen::kFullSize;
  RunArgs args_;
  KernelTable table_;
  qwen::Kernels kernels_ = qwen::register_kernels(
      [this](KernelSpec spec) { return or_throw(table_.add(std::move(spec))); });
  Builder builder_{*architectures().front(), table_};
  std::optional<BuildLease> build_;
};

}  // namespace

void add_graph_benchmarks() {
  for (const Way& way : kWays) {
    for (const std::uint32_t layers : kLayerCounts) {
      const std::string name = fmt::format("{}/{}", way.name, layers);
      add_benchmark(name, 1, [&way, layers, name](const TimeRuns& time_runs) {
        DecodeBuild build(way, layers);
        time_runs(build);
        if (!build.built_as_named()) {
          throw std::runtime_error(name + " has the wrong number of tasks, records or hits");
        }
      });
    }
  }
}

void print_graph_table(const Timings& timings) {
  std::vector<Row> rows;
  rows.reserve(kWays.size());
  for (const Way& way : kWays) rows.push_back({way.name, way.title, kWays.front().name});
  print_layer_costs(timings, rows, kModelLayers);
}

}  // namespace lockstep::bench
