#include <fmt/core.h>

#include <array>

#include "conformance/bench/suites.h"
#include "conformance/scenes/qwen/decode.h"
#include "runtime/bench/or_throw.h"
#include "runtime/build/builder.h"
#include "runtime/device/slot.h"

namespace lockstep::bench {
namespace {

namespace qwen = conformance::qwen;

constexpr std::uint32_t kModelLayers = 40;
constexpr std::array kLayerCounts{1U, kModelLayers};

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

// Builds a decode step, and then serializes, validates, binds and uploads it, as a run does. It is
// never executed, so its tensors have addresses and no contents.
class DecodeBuild : public Timed {
 public:
  DecodeBuild(const Way& way, std::uint32_t layers) : way_(way) {
    // The tensors are those of the whole model, however few layers are used.
    size_.layers = kModelLayers;
    for (RunTensor& tensor : arguments_of(size_)) {
      const std::uint64_t bytes =
          std::uint64_t{element_count(tensor.shape).value()} * element_bytes(tensor.dtype);
      regions_.push_back(
          memory_.emplace_back(or_throw(device_.memory().allocate(bytes, MemoryUse::kTensor)))
              .region());
      args_.add(std::move(tensor));
    }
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
    packet_.serialize((*build_)->image.view());
    const CheckedPacket checked = or_throw(CheckedPacket::check(packet_, device_.kernels()));
    if (!slot_) {
      slot_ = or_throw(Slot::seal(device_, SlotCapacity::needed_by(checked, device_.arch())));
    }
    or_throw(packet_.bind(slot_->identity(), regions_));
    or_throw(slot_->load(checked));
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
  Device device_{*architectures().front(), {.memory_bytes = std::uint64_t{1} << 40}};
  std::vector<Allocation> memory_;
  std::vector<Region> regions_;
  qwen::Kernels kernels_ = qwen::register_kernels(
      [this](KernelSpec spec) { return or_throw(device_.kernels().add(std::move(spec))); });
  Builder builder_{device_.arch(), device_.kernels()};
  std::optional<BuildLease> build_;
  Packet packet_;
  std::optional<Slot> slot_;
};

}  // namespace

Summarize add_graph_calls() {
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
  return [](const Figures& figures) {
    const std::array layers{std::string("1"), std::to_string(kModelLayers)};
    Table table("us to build and upload, by layers", layers);
    for (const Way& way : kWays) {
      std::vector<double> values = row_of(figures, way.name, layers);
      for (double& value : values) value /= 1000;
      table.add(way.title, values);
    }
    return Findings{
        table.text(),
        {{"Build and upload 40 cached calls of a layer: speed over task by task",
          Target::Bound::kAtLeast, 30, "x", figures["graph/tasks/40"] / figures["graph/hits/40"]}}};
  };
}

}  // namespace lockstep::bench
