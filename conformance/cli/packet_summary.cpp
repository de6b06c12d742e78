#include "conformance/cli/packet_summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "conformance/cli/reply.h"
#include "props/program/signature.h"
#include "runtime/device/slot.h"
#include "runtime/packet/task_label.h"

namespace lockstep::conformance {
namespace {

bool is_bound(const PacketView& view) {
  return view.header->slot != SlotIdentity{} ||
         std::ranges::any_of(view.bindings, [](const Region& bound) { return bound != Region{}; });
}

std::string chip_name(ArchId id) {
  for (const Arch* arch : architectures()) {
    if (arch->id == id) return std::string(arch->name);
  }
  return fmt::format("unknown chip {}", std::to_underlying(id));
}

std::size_t submitted_tasks(const Image& image) {
  return image.submission_number(size32(image.tasks));
}

std::span<const TaskRecord> first_tasks(const Image& image, const SummaryOptions& options) {
  return image.tasks.first(std::min<std::size_t>(image.tasks.size(), options.tasks_shown));
}

std::string producers_list(const Image& image, const TaskRecord& task) {
  std::vector<std::string> producers;
  for (const std::uint32_t index : image.producers_of(task)) {
    producers.push_back(std::to_string(index));
  }
  return json_list(producers);
}

std::string binding_text(const PacketView& view) {
  if (!is_bound(view)) return "unbound";
  const SlotIdentity& slot = view.header->slot;
  return fmt::format("bound to {}, device {}, generation {}", chip_name(slot.arch),
                     std::to_underlying(slot.device), std::to_underlying(slot.generation));
}

std::string binding_json(const PacketView& view) {
  if (!is_bound(view)) return "null";
  const SlotIdentity& slot = view.header->slot;
  return JsonObject()
      .text("arch", chip_name(slot.arch))
      .number("device", std::to_underlying(slot.device))
      .number("generation", std::to_underlying(slot.generation))
      .str();
}

// By name, those of Definitions included: whether it is built in.
std::map<std::string_view, bool> kernels_named(const Linkage& linkage) {
  std::map<std::string_view, bool> kernels;
  for (const LinkedImage& linked : linkage.images.values()) {
    for (std::size_t index = 0; index < linked.image.kernels.size(); ++index) {
      kernels[linked.image.text_of(linked.image.kernels[index])] =
          linkage.kernels_of(linked)[index] != nullptr;
    }
  }
  return kernels;
}

std::string_view graph_name(const LinkedImage& definition) {
  return definition.image.text_of(definition.header->name);
}

std::string_view kind_name(TaskKind kind) {
  switch (kind) {
    case TaskKind::kKernel: return "kernel";
    case TaskKind::kDummy: return "dummy";
    case TaskKind::kGraph: return "graph";
    case TaskKind::kGraphNode: return "node";
    case TaskKind::kJoin: return "join";
    case TaskKind::kAllocation: break;
  }
  return "allocation";
}

std::string work_text(const Linkage& linkage, const LinkedImage& owner, const TaskRecord& task) {
  if (task.kind == TaskKind::kGraph) {
    return "graph " + in_quotes(graph_name(linkage.callee_of(owner, task)));
  }
  if (task.lane_mask() == 0) return std::string(kind_name(task.kind));
  const Image& image = owner.image;
  std::vector<std::string_view> names;
  for (const std::uint16_t kernel : task.kernels) {
    if (kernel != kNoKernel) names.push_back(image.text_of(image.kernels[kernel]));
  }
  return fmt::format("{}, blocks {}", describe_work(task.kind, names), task.blocks);
}

std::string tasks_text(const Linkage& linkage, const LinkedImage& owner,
                       const SummaryOptions& options) {
  const Image& image = owner.image;
  std::string text;
  std::size_t index = 0;
  for (const TaskRecord& task : first_tasks(image, options)) {
    text += fmt::format("  {:>4}  {}, producers {}\n", index++, work_text(linkage, owner, task),
                        producers_list(image, task));
  }
  if (index < image.tasks.size()) {
    text += fmt::format("  ... {} more; --tasks N lists them\n", image.tasks.size() - index);
  }
  return text;
}

std::string task_json(const Linkage& linkage, const LinkedImage& owner, const TaskRecord& task) {
  const Image& image = owner.image;
  JsonObject object;
  object.text("kind", kind_name(task.kind));
  if (task.kind == TaskKind::kGraph) {
    object.text("graph", graph_name(linkage.callee_of(owner, task)));
  } else if (task.lane_mask() != 0) {
    JsonObject kernels;
    for (std::uint32_t lane = 0; lane < kLanes; ++lane) {
      if (task.kernels[lane] == kNoKernel) continue;
      kernels.text(lane_name(props::kLanes[lane]),
                   image.text_of(image.kernels[task.kernels[lane]]));
    }
    object.json("kernels", kernels.str()).number("blocks", task.blocks);
  }
  return object.json("producers", producers_list(image, task)).str();
}

std::string tasks_json(const Linkage& linkage, const LinkedImage& owner,
                       const SummaryOptions& options) {
  std::vector<std::string> tasks;
  for (const TaskRecord& task : first_tasks(owner.image, options)) {
    tasks.push_back(task_json(linkage, owner, task));
  }
  return json_list(tasks);
}

std::string slot_text(const CheckedPacket& packet, const Arch& arch) {
  const SlotCapacity needs = SlotCapacity::needed_by(packet, arch);
  const Status fits = packet.check_fits(arch);
  return fmt::format("slot on {}, in bytes: packet {}, heap {}, state {}, definitions {}\n{}",
                     arch.name, needs.packet_bytes, needs.heap_bytes, needs.state_bytes,
                     needs.definition_bytes,
                     fits ? "" : fmt::format("  refused there: {}\n", fits.error().message));
}

std::string slot_json(const CheckedPacket& packet, const Arch& arch) {
  const SlotCapacity needs = SlotCapacity::needed_by(packet, arch);
  return JsonObject()
      .number("packet_bytes", needs.packet_bytes)
      .number("heap_bytes", needs.heap_bytes)
      .number("state_bytes", needs.state_bytes)
      .number("definition_bytes", needs.definition_bytes)
      .flag("fits_chip", packet.check_fits(arch).has_value())
      .str();
}

std::string tensor_json(const Image& image, const BufferRecord& buffer) {
  return JsonObject()
      .text("name", image.text_of(buffer.name))
      .text("direction", name_of(buffer.direction))
      .text("dtype", name_of(buffer.dtype))
      .number("elements", buffer.elements)
      .str();
}

}  // namespace

std::string summary_text(const CheckedPacket& packet, const SummaryOptions& options) {
  const Image& image = packet.view().image;
  std::string text = fmt::format("valid packet, version {}, {} bytes, {}\nsections:\n",
                                 packet.view().header->version, packet.bytes().size(),
                                 binding_text(packet.view()));
  for_each_section(
      [&](const char* name, auto section) {
        text += fmt::format("  {:<12}{:>9} records{:>11} bytes\n", name, section.size(),
                            section.size_bytes());
      },
      image);
  text += "tensors:\n";
  for (std::uint32_t index = 0; index < image.buffers.size(); ++index) {
    const BufferRecord& buffer = image.buffers[index];
    text += fmt::format("  {:<6}{} {}[{}]\n", name_of(buffer.direction), image.buffer_name(index),
                        name_of(buffer.dtype), buffer.elements);
  }
  text += "kernels:\n";
  for (const auto& [name, built_in] : kernels_named(packet.linkage())) {
    text += fmt::format("  {}{}\n", in_quotes(name),
                        built_in ? "" : " (not built in: its signature is unchecked)");
  }
  const Linkage& linkage = packet.linkage();
  std::size_t position = 0;
  for (const LinkedImage& definition : linkage.definitions()) {
    text += fmt::format(
        "Definition {}, {}: {} bytes, tensors: {}, scalars: {}, heap: {} bytes, nodes: {}\n",
        position++, in_quotes(graph_name(definition)), definition.header->bytes,
        definition.header->argument_count, definition.scalar_count(), definition.image.heap_bytes,
        submitted_tasks(definition.image));
    text += tasks_text(linkage, definition, options);
  }
  const std::size_t submitted = submitted_tasks(image);
  text +=
      fmt::format("tasks: {} submitted, joins: {}\n", submitted, image.tasks.size() - submitted);
  text += tasks_text(linkage, linkage.root(), options);
  for (const Arch* arch : options.chips) text += slot_text(packet, *arch);
  return text;
}

std::string summary_json(const CheckedPacket& packet, const SummaryOptions& options) {
  const Image& image = packet.view().image;
  JsonObject sections;
  for_each_section(
      [&](const char* name, auto section) {
        sections.json(name, JsonObject()
                                .number("records", section.size())
                                .number("bytes", section.size_bytes())
                                .str());
      },
      image);
  std::vector<std::string> tensors;
  for (const BufferRecord& buffer : image.buffers) tensors.push_back(tensor_json(image, buffer));
  std::vector<std::string> kernels;
  for (const auto& [name, built_in] : kernels_named(packet.linkage())) {
    kernels.push_back(JsonObject().text("name", name).flag("built_in", built_in).str());
  }
  std::vector<std::string> definitions;
  for (const LinkedImage& definition : packet.linkage().definitions()) {
    definitions.push_back(
        JsonObject()
            .text("name", graph_name(definition))
            .number("bytes", definition.header->bytes)
            .number("tensors", definition.header->argument_count)
            .number("scalars", definition.scalar_count())
            .number("heap_bytes", definition.image.heap_bytes)
            .number("nodes", submitted_tasks(definition.image))
            .json("first_nodes", tasks_json(packet.linkage(), definition, options))
            .str());
  }
  JsonObject slots;
  for (const Arch* arch : options.chips) slots.json(arch->name, slot_json(packet, *arch));
  return verdict_json()
      .number("version", packet.view().header->version)
      .number("bytes", packet.bytes().size())
      .json("binding", binding_json(packet.view()))
      .json("sections", sections.str())
      .json("tensors", json_list(tensors))
      .json("kernels", json_list(kernels))
      .json("definitions", json_list(definitions))
      .number("tasks", submitted_tasks(image))
      .json("first_tasks", tasks_json(packet.linkage(), packet.linkage().root(), options))
      .json("slots", slots.str())
      .line();
}

}  // namespace lockstep::conformance
