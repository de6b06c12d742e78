#include "conformance/check/reference_limits.h"

#include <fmt/core.h>

#include "conformance/check/reference_sizes.h"
#include "runtime/packet/task_shape.h"

namespace lockstep::conformance {
namespace {

constexpr std::uint64_t kRunTensors = 256;
constexpr std::uint64_t kRunScalars = 128;
constexpr std::uint64_t kKernels = 1024;
constexpr std::uint64_t kWindow = 16384;
constexpr std::uint64_t kHeapBytes = std::uint64_t{256} << 20;
constexpr std::uint64_t kOutputAlignment = 1024;
constexpr std::uint64_t kNodes = 1024;

class Limits {
 public:
  Limits(const FlatGraph& graph, bool streamed, Findings& findings)
      : graph_(graph), streamed_(streamed), findings_(findings) {}

  void judge_run() {
    const Image& top = graph_.top();
    limit(kNoIndex, "tensors", top.argument_count, kRunTensors, "pass views of fewer tensors");
    limit(kNoIndex, "scalars", graph_.build().scalars.size(), kRunScalars, "pass them in a tensor");
    limit(kNoIndex, "kernels", top.kernels.size(), kKernels, "merge kernels");
    if (streamed_) return;
    limit(kNoIndex, "tasks", graph_.build().labels.size(), kWindow - 1,
          "raise its task window, use graph calls, or stream");
    limit(kNoIndex, "graph Definitions", graph_.build().definitions.size(), kReferenceDefinitions,
          "vary fewer shapes and construction parameters, or the rest run as ordinary tasks");
    // The reference frees nothing during a host-built run.
    std::uint64_t heap = 0;
    std::uint32_t filled = kNoIndex;
    for (std::uint32_t tensor = top.argument_count; tensor < graph_.tensors().size(); ++tensor) {
      const BufferRecord& record = *graph_.tensors()[tensor].record;
      heap += align_up(record.bytes(), kOutputAlignment);
      if (record.filled != 0) filled = std::min(filled, tensor);
    }
    limit(kNoIndex, "bytes of temporaries", heap, kHeapBytes,
          "raise its heap size, use temporaries again, or stream");
    if (filled == kNoIndex) return;
    lacks(kNoIndex,
          fmt::format("gives {} an initial value, which the reference runtime can do only when it "
                      "streams",
                      findings_.tensor_name(filled)),
          "write it with a task");
  }

  void judge_task(std::uint32_t task, std::size_t producers) {
    const FlatTask& own = graph_.task(task);
    if (!streamed_ && own.frame == 0)
      limit(task, "producers", producers, kReferenceFanIn, "gather them through dummy tasks");
    if (own.callee != kNoIndex) judge_call(task);
    if (!own.has_kernels()) return;
    const TaskRecord& record = *own.record;
    limit(task, "blocks times lanes", std::uint64_t{record.blocks} * lane_count(record.lane_mask()),
          kReferenceBlocksTimesLanes, "give each block more work, or divide the task");
    if (record.predicate_operands() != 0 &&
        kind_of(graph_.use(task, record.arg_count - 1).view->layout.dtype) == NumberKind::kFloat) {
      lacks(task, "has a float predicate, whose bits the reference runtime reads as an integer",
            "let the producer write an integer flag");
    }
  }

 private:
  void judge_call(std::uint32_t task) {
    const std::uint32_t nodes = graph_.frames()[graph_.task(task).callee].labels->size();
    if (streamed_) {
      lacks(task, "calls a graph, which the reference runtime replays only when host-built",
            "submit the body's tasks directly");
    } else if (graph_.task(task).frame != 0) {
      lacks(task, "calls a graph inside a graph, which the reference runtime refuses",
            "call the inner body directly");
    } else if (nodes == 0) {
      lacks(task, "calls an empty graph, which the reference runtime refuses", "drop the call");
    } else {
      limit(task, "nodes", nodes, kNodes, "divide the graph");
    }
  }

  void limit(std::uint32_t task, const char* what, std::uint64_t count, std::uint64_t most,
             const char* remedy) {
    if (count <= most) return;
    lacks(task,
          fmt::format("has {} {}, and the reference runtime takes at most {}", count, what, most),
          remedy);
  }

  // The remedy tells the kinds apart.
  void lacks(std::uint32_t task, const std::string& what, const char* remedy) {
    const auto make = [&] {
      Finding finding{
          .code = std::string(codes::kPortableLimit),
          .severity = Severity::kWarning,
          .message = (task == kNoIndex ? "the run" : findings_.title(task)) + ' ' + what,
          .remedy = remedy};
      if (task != kNoIndex) finding.accesses.push_back(findings_.access("task", {task}));
      return finding;
    };
    if (task == kNoIndex)
      findings_.add(remedy, {}, make);
    else
      findings_.add(remedy, {{task}}, make);
  }

  const FlatGraph& graph_;
  bool streamed_;
  Findings& findings_;
};

}  // namespace

void report_reference_limits(const FlatGraph& graph,
                             std::span<const std::vector<std::uint32_t>> producers, bool streamed,
                             Findings& findings) {
  Limits limits(graph, streamed, findings);
  limits.judge_run();
  for (std::uint32_t task = 0; task < graph.tasks().size(); ++task)
    limits.judge_task(task, producers[task].size());
}

}  // namespace lockstep::conformance
