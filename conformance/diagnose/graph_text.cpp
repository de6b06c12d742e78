#include "conformance/diagnose/graph_text.h"

#include <fmt/format.h>

#include <cmath>

#include "conformance/text/json_text.h"
#include "props/program/json.h"
#include "props/program/signature.h"

namespace lockstep::conformance {
namespace {

using props::json_string;

std::string tensor_json(const GraphTensor& tensor) {
  JsonObject object;
  object.text("name", tensor.name).text("dtype", name_of(tensor.dtype));
  object.text("direction", name_of(tensor.direction)).number("elements", tensor.elements);
  if (tensor.call != kNoIndex) object.number("call", tensor.call);
  return object.str();
}

std::string launch_members(const GraphTask& task) {
  JsonObject kernels;
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) {
    if (task.kernels[lane].empty()) continue;
    kernels.text(lane_name(props::kLanes[lane]), task.kernels[lane]);
  }
  std::string members = fmt::format(R"(, "kernels": {}, "blocks": {})", kernels.str(), task.blocks);
  if (task.sync_start) members += R"(, "sync_start": true)";
  if (task.predicate != Comparison::kAlways) {
    members += fmt::format(R"(, "predicate": "{}")", symbol_of(task.predicate));
  }
  return members;
}

std::string task_json(const TaskGraph& graph, std::uint32_t id) {
  const GraphTask& task = graph.tasks[id];
  std::string text = fmt::format(R"({{"id": {}, "kind": "{}")", id, kind_name(task.kind));
  if (task.call != kNoIndex) text += fmt::format(R"(, "call": {})", task.call);
  if (task.kind == TaskKind::kJoin) return text + '}';
  text += fmt::format(R"(, "path": [{}])", fmt::join(graph.path_of(id), ", "));
  if (!task.name.empty()) text += R"(, "name": )" + json_string(task.name);
  if (task.site.line() != 0) text += R"(, "site": )" + json_string(site_text(task.site));
  if (task.kind == TaskKind::kGraph) text += R"(, "graph": )" + json_string(task.graph);
  if (task.kind == TaskKind::kKernel) text += launch_members(task);
  std::vector<std::string> uses;
  uses.reserve(task.uses.size());
  for (const TensorUse& use : task.uses) uses.push_back('{' + use_json_members(use) + '}');
  return text + fmt::format(R"(, "args": {}, "scalars": {}}})", json_list(uses),
                            scalars_json(task.scalars));
}

std::string reason_json(const TaskGraph& graph, const EdgeReason& reason) {
  const std::string cause = fmt::format(R"({{"cause": "{}")", name_of(reason.cause));
  if (reason.later.task == kNoIndex) return cause + '}';
  const auto side = [&](ArgumentRef argument) {
    return fmt::format(R"({{"task": {}, "arg": {}, "region": {}}})", argument.task, argument.index,
                       json_string(graph.region_text(graph.use(argument))));
  };
  return fmt::format(R"({}, "tensor": {}, "earlier": {}, "later": {}}})", cause,
                     graph.use(reason.later).tensor, side(reason.earlier), side(reason.later));
}

// For the inside of a quoted label, in which Graphviz would expand backslashes and entities.
std::string dot_text(std::string_view users_text) {
  const std::string quoted = in_quotes(users_text);
  std::string text;
  for (std::size_t at = 1; at + 1 < quoted.size(); ++at) {
    if (quoted[at] == '&') {
      text += "&amp;";
    } else if (quoted[at] != '\\') {
      text += quoted[at];
    } else if (const char escaped = quoted[++at]; escaped == '"' || escaped == '\\') {
      text += {'\\', escaped};
    } else {
      text += {'\\', '\\', escaped};
    }
  }
  return text;
}

std::string dot_node(const TaskGraph& graph, std::uint32_t id) {
  const GraphTask& task = graph.tasks[id];
  if (task.kind == TaskKind::kJoin) return fmt::format("  t{} [shape=point, width=0.12];\n", id);
  const char* look = task.kind == TaskKind::kKernel  ? ""
                     : task.kind == TaskKind::kGraph ? ", shape=cds, fillcolor=\"#e6dcf7\""
                                                     : ", style=\"rounded,dashed\"";
  return fmt::format("  t{} [label=\"{}  {}{}\"{}];\n", id, path_text(graph.path_of(id)),
                     dot_text(task.title()),
                     task.blocks > 1 ? fmt::format("\\n{} blocks", task.blocks) : "", look);
}

std::string dot_edge(const TaskGraph& graph, const GraphEdge& edge, std::uint32_t consumer) {
  // Graphviz refuses a string of over 16 KiB, and a long label helps nobody.
  constexpr std::size_t kMostReasonsShown = 2;
  std::vector<std::string> lines;
  for (const EdgeReason& reason : edge.reasons) {
    if (reason.cause == Cause::kJoin) continue;
    if (lines.size() == kMostReasonsShown) {
      lines.push_back(fmt::format("and {} more", edge.reasons.size() - kMostReasonsShown));
      break;
    }
    lines.emplace_back(name_of(reason.cause));
    if (reason.later.task == kNoIndex) continue;
    lines.back() += ' ' + dot_text(graph.region_text(graph.use(reason.later)));
  }
  return fmt::format("  t{} -> t{} [label=\"{}\"{}];\n", edge.producer, consumer,
                     joined(lines, "\\n"),
                     edge.reasons.front().cause == Cause::kExplicit ? ", style=dashed" : "");
}

void add_dot_level(const TaskGraph& graph, std::uint32_t first, std::uint32_t count,
                   std::string& text) {
  for (std::uint32_t id = first; id < first + count; ++id) {
    const GraphTask& task = graph.tasks[id];
    if (task.seen_through) continue;
    if (task.kind == TaskKind::kGraph) text += fmt::format("subgraph cluster_{} {{\n", id);
    text += dot_node(graph, id);
    if (task.kind != TaskKind::kGraph) continue;
    add_dot_level(graph, task.first_node, task.nodes, text);
    text += "}\n";
  }
}

}  // namespace

std::string_view symbol_of(Comparison comparison) {
  constexpr std::array<std::string_view, 7> kSymbols{"", "==", "!=", "<", "<=", ">", ">="};
  return kSymbols[std::to_underlying(comparison)];
}

std::string site_text(const std::source_location& site) {
  return site.line() == 0 ? "" : fmt::format("{}:{}", site.file_name(), site.line());
}

std::string scalars_json(std::span<const Scalar> scalars) {
  std::vector<std::string> items;
  for (const Scalar scalar : scalars) {
    const double value = scalar.to_double();
    items.push_back(std::isfinite(value) ? to_string(scalar)
                    : std::isnan(value)  ? R"("nan")"
                                         : fmt::format(R"("{}")", value));
  }
  return json_list(items);
}

std::string use_json_members(const TensorUse& use) {
  const Layout& layout = use.layout;
  return fmt::format(
      R"("tensor": {}, "dtype": "{}", "offset": {}, "shape": {}, "strides": [{}], "access": "{}")",
      use.tensor, name_of(layout.dtype), use.offset, to_string(layout.shape()),
      fmt::join(std::span(layout.strides).first(layout.rank), ", "), name_of(use.access));
}

std::string graph_json(const TaskGraph& graph) {
  std::vector<std::string> tensors;
  std::vector<std::string> tasks;
  std::vector<std::string> edges;
  tensors.reserve(graph.tensors.size());
  for (const GraphTensor& tensor : graph.tensors) tensors.push_back(tensor_json(tensor));
  for (std::uint32_t id = 0; id < graph.tasks.size(); ++id) {
    if (graph.tasks[id].seen_through) continue;
    tasks.push_back(task_json(graph, id));
    for (const GraphEdge& edge : graph.tasks[id].edges) {
      std::vector<std::string> reasons;
      reasons.reserve(edge.reasons.size());
      for (const EdgeReason& reason : edge.reasons) reasons.push_back(reason_json(graph, reason));
      edges.push_back(fmt::format(R"({{"from": {}, "to": {}, "reasons": {}}})", edge.producer, id,
                                  json_list(reasons)));
    }
  }
  return JsonObject()
      .number("version", 1)
      .json("tensors", json_lines(tensors))
      .json("tasks", json_lines(tasks))
      .json("edges", json_lines(edges))
      .line();
}

std::string graph_dot(const TaskGraph& graph) {
  std::string text =
      "digraph tasks {\n"
      "  graph [style=rounded, color=\"#9b87c9\"];\n"
      "  node [shape=box, style=\"rounded,filled\", fillcolor=\"#dfeafb\", fontname=Helvetica];\n"
      "  edge [color=\"#66707f\", fontname=Helvetica, fontsize=10];\n";
  add_dot_level(graph, 0, graph.top_level, text);
  for (std::uint32_t id = 0; id < graph.tasks.size(); ++id) {
    const GraphTask& task = graph.tasks[id];
    for (const GraphEdge& edge : task.edges) text += dot_edge(graph, edge, id);
    if (task.call != kNoIndex && task.edges.empty() && !task.seen_through) {
      text += fmt::format("  t{} -> t{} [style=dotted, arrowhead=none];\n", task.call, id);
    }
  }
  return text + "}\n";
}

}  // namespace lockstep::conformance
