#include "conformance/cli/chrome_trace.h"

#include <fmt/core.h>

#include "conformance/text/json_text.h"
#include "props/program/signature.h"
#include "runtime/build/host_build.h"
#include "runtime/packet/validate.h"

namespace lockstep::conformance {
namespace {

JsonObject event(std::string_view phase, std::string_view name, CoreId core,
                 const JsonObject& details) {
  JsonObject object;
  object.text("ph", phase).text("name", name).number("pid", 1);
  // Viewers treat thread 0 as the idle thread.
  object.number("tid", std::to_underlying(core) + 1).json("args", details.str());
  return object;
}

std::string microseconds(std::uint64_t ns) { return fmt::format("{}.{:03}", ns / 1000, ns % 1000); }

std::string core_name(CoreId core) {
  const std::uint32_t index = std::to_underlying(core);
  return fmt::format("cluster {} {}", index / kLanes, lane_name(props::kLanes[index % kLanes]));
}

struct TracedTask {
  const LinkedImage* owner;
  const TaskRecord* record;
  // In order of submission, at the top level or in its graph's body.
  std::uint32_t number;
};

// In the order in which BlockEvent::task counts.
void list_tasks(const Linkage& linkage, const LinkedImage& owner, std::vector<TracedTask>& tasks) {
  std::uint32_t submitted = 0;
  for (const TaskRecord& task : owner.image.tasks) {
    tasks.push_back({&owner, &task, submitted});
    if (task.kind != TaskKind::kJoin) ++submitted;
  }
  for (const TaskRecord& task : owner.image.tasks) {
    if (task.kind == TaskKind::kGraph) list_tasks(linkage, linkage.callee_of(owner, task), tasks);
  }
}

std::string block_event(const BlockEvent& block, const TracedTask& task, const HostBuild& build) {
  const Image& image = task.owner->image;
  const DefinitionHeader* graph = task.owner->header;
  const std::string_view kernel =
      image.text_of(image.kernels[task.record->kernels[std::to_underlying(block.lane)]]);
  const TaskLabels* labels = labels_of(&build)(graph);
  const std::string_view label = labels != nullptr ? labels->at(task.number).name : "";
  JsonObject details;
  if (graph != nullptr) details.text("graph", image.text_of(graph->name));
  details.number(graph != nullptr ? "node" : "task", task.number);
  details.text("kernel", kernel).number("block", block.block);
  return event("X", label.empty() ? kernel : label, block.core, details)
      .json("ts", microseconds(block.start_ns))
      .json("dur", microseconds(block.end_ns - block.start_ns))
      .str();
}

}  // namespace

std::string chrome_trace(const Trace& trace, Worker& worker, std::optional<std::uint64_t> seed) {
  const Arch& arch = worker.arch();
  const HostBuild& build = *worker.last_build();
  Packet packet;
  packet.serialize(build.image.view());
  const Result<CheckedPacket> checked = CheckedPacket::check(packet, worker.kernels());
  invariant(checked.has_value(), "a build that has run is valid");
  std::vector<TracedTask> tasks;
  list_tasks(checked->linkage(), checked->linkage().root(), tasks);

  const std::string title = seed ? fmt::format("{}, simulated time, seed {}", arch.name, *seed)
                                 : fmt::format("{} simulator, host time", arch.name);
  std::vector<std::string> events{
      event("M", "process_name", CoreId{}, JsonObject().text("name", title)).str()};
  std::optional<CoreId> named;
  for (const BlockEvent& block : trace) {
    if (std::exchange(named, block.core) != block.core) {
      events.push_back(
          event("M", "thread_name", block.core, JsonObject().text("name", core_name(block.core)))
              .str());
    }
    events.push_back(block_event(block, tasks[block.task], build));
  }
  return JsonObject()
      .text("displayTimeUnit", "ns")
      .json("otherData",
            JsonObject().text("arch", arch.name).text("clock", seed ? "simulated" : "host").str())
      .json("traceEvents", "[\n" + joined(events, ",\n") + "\n]")
      .line();
}

}  // namespace lockstep::conformance
