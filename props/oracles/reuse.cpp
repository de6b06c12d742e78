#include "props/oracles/reuse.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "props/program/view_text.h"
#include "props/reference/expansion.h"

namespace lockstep::props {
namespace {

// Equal for two calls of a graph only if moving their buffers would make the arguments equal.
std::vector<std::uint64_t> signature_of(const Program& program, const Node& call) {
  struct Origin {
    std::size_t number;
    Element element;
  };
  std::map<BufferIndex, Origin> origins;
  std::vector<std::uint64_t> signature;
  for (std::size_t arg = 0; arg < call.touches.size(); ++arg) {
    const Touch& touch = call.touches[arg];
    const auto& [shape, elements] = touch.place.view;
    signature.insert(signature.end(), {std::to_underlying(touch.place.dtype), shape.size()});
    signature.insert(signature.end(), shape.begin(), shape.end());
    // The elements do not show the stride of such a dimension, but a body written in C++ can see
    // it.
    if (std::ranges::min(shape) < 2) {
      const View& view = std::get<GraphCall>(*call.step).args[arg];
      const std::string spelling =
          view_text(shape_text(program.tensor(view.tensor).shape), view.ops);
      signature.insert(signature.end(), spelling.begin(), spelling.end());
    }
    if (elements.empty()) continue;
    const Origin origin =
        origins.try_emplace(touch.place.buffer, origins.size(), elements.front()).first->second;
    signature.push_back(origin.number);
    for (const Element element : elements) signature.push_back(element - origin.element);
  }
  return signature;
}

}  // namespace

Complaint check_reuse(const Program& program, const GraphCounters& first,
                      const GraphCounters& second) {
  const Expansion expansion = expand(program);
  std::set<const Body*> called;
  for_each_frame(expansion.root, [&](const Node& frame) { called.insert(frame.body); });
  called.erase(&program);
  std::size_t calls = 0;
  std::set<std::pair<const Body*, std::vector<std::uint64_t>>> signatures;
  for (const Node& node : expansion.root.nodes) {
    if (node.body == nullptr) continue;
    ++calls;
    signatures.emplace(node.body, signature_of(program, node));
  }

  const std::size_t tasks = expansion.root.nodes.size();
  if (first.slots != tasks || second.slots != tasks) {
    return fmt::format("{} tasks took {} slots, and then {}", tasks, first.slots, second.slots);
  }
  if (first.records < called.size() || first.hits < calls - signatures.size()) {
    return fmt::format(
        "{} graphs and {} top-level calls of {} signatures gave {} records and {} hits",
        called.size(), calls, signatures.size(), first.records, first.hits);
  }
  if (second.records != 0 || second.hits != calls || second.definition_bytes_uploaded != 0) {
    return fmt::format(
        "a second run of {} top-level calls gave {} records, {} hits and {} bytes of Definitions",
        calls, second.records, second.hits, second.definition_bytes_uploaded);
  }
  return std::nullopt;
}

}  // namespace lockstep::props
