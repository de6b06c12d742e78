#include "props/program/writer.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <ranges>

#include "props/program/json.h"
#include "props/program/signature.h"
#include "props/program/view_text.h"

namespace lockstep::props {
namespace {

template <class Items, class ToText>
std::string list_text(const Items& items, ToText to_text) {
  std::string text = "[";
  for (const auto& item : items) {
    if (text.size() > 1) text += ", ";
    text += to_text(item);
  }
  text += ']';
  return text;
}

std::string scalar_text(Scalar scalar) {
  if (scalar.kind() != Scalar::Kind::kFloat) return to_string(scalar);
  const double value = scalar.to_double();
  if (std::isnan(value)) return R"("nan")";
  if (std::isinf(value)) return value > 0 ? R"("inf")" : R"("-inf")";
  const std::string text = to_string(scalar);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string value_text(const std::byte* element, DType dtype) {
  return scalar_text(decode_element(element, dtype));
}

// Falls back on the bits where the value would lose some, as a NaN's sign and payload.
std::string lossless_text(const std::byte* element, DType dtype) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, element, element_bytes(dtype));
  Scalar value = decode_element(element, dtype);
  if (std::isnan(value.to_double())) value = std::numeric_limits<double>::quiet_NaN();
  if (encode_element(value, dtype) == bits) return scalar_text(value);
  return fmt::format(R"("bits:{:x}")", bits);
}

std::string data_text(DType dtype, std::span<const std::byte> bytes,
                      std::string (*to_text)(const std::byte*, DType)) {
  const std::size_t width = element_bytes(dtype);
  return list_text(std::views::iota(std::size_t{0}, bytes.size() / width),
                   [&](std::size_t position) { return to_text(&bytes[position * width], dtype); });
}

std::string tensor_text(const Tensor& tensor) {
  std::string text = fmt::format(R"({{"name": {}, "dtype": "{}", "shape": {}, "direction": "{}")",
                                 json_string(tensor.name), name_of(tensor.dtype),
                                 shape_text(tensor.shape), name_of(tensor.direction));
  if (const auto* fill = std::get_if<Fill>(&tensor.contents)) {
    text += R"(, "fill": )" + scalar_text(fill->value);
  } else if (const auto* data = std::get_if<Bytes>(&tensor.contents)) {
    text += R"(, "data": )" + data_text(tensor.dtype, *data, lossless_text);
  }
  return text + '}';
}

std::string kernels_text(const KernelTask& task) {
  std::string lanes;
  std::string plain;
  for (const Lane lane : kLanes) {
    const std::string& kernel = task.kernel_on(lane);
    if (kernel.empty()) continue;
    const std::string name = json_string(kernel);
    plain = lanes.empty() && lane == default_lane(kernel) ? name : "";
    lanes += fmt::format(R"({}"{}": {})", lanes.empty() ? "" : ", ", lane_name(lane), name);
  }
  return plain.empty() ? '{' + lanes + '}' : plain;
}

template <class Items, class ToText>
std::string lines_text(const Items& items, const std::string& indent, ToText to_text) {
  if (items.empty()) return "[]";
  std::string text;
  for (const auto& item : items) {
    text.append(text.empty() ? "[\n  " : ",\n  ").append(indent).append(to_text(item));
  }
  return text.append("\n").append(indent).append("]");
}

// `, "key": [items]`, or nothing for an empty list.
template <class Items, class ToText>
std::string member_text(std::string_view key, const Items& items, ToText to_text) {
  return items.empty() ? "" : fmt::format(R"(, "{}": {})", key, list_text(items, to_text));
}

class BodyWriter {
 public:
  explicit BodyWriter(const Body& body) : body_(body) {}

  // The members of a scope's object, each starting a line at `indent`.
  [[nodiscard]] std::string members_text(const Scope& scope, const std::string& indent) const {
    const Overloaded step_text{[&](const auto& step) { return '{' + text_of(step) + '}'; },
                               [&](const Scope& inner) {
                                 return "{\"scope\": {\n" + members_text(inner, indent + "    ") +
                                        indent + "  }}";
                               }};
    std::string text = scope.manual ? indent + "\"manual\": true,\n" : "";
    if (!scope.tensors.empty()) {
      text += indent + R"("tensors": )" + lines_text(scope.tensors, indent, *this) + ",\n";
    }
    const auto visit_step = [&](const Step& step) { return std::visit(step_text, step); };
    return text + indent + R"("tasks": )" + lines_text(scope.steps, indent, visit_step) + '\n';
  }

  std::string operator()(TensorIndex index) const { return tensor_text(body_.tensor(index)); }
  std::string operator()(const View& view) const { return json_string(view_text(body_, view)); }
  std::string operator()(const Value& value) const {
    return std::visit(
        Overloaded{
            [](Scalar scalar) { return scalar_text(scalar); },
            [&](ScalarIndex index) {
              return json_string(body_.scalars[std::to_underlying(index)]);
            },
            [](Query query) { return R"({"query": )" + query_text(query) + '}'; },
            [&](const ElementRead& read) { return R"({"element": )" + (*this)(read.view) + '}'; }},
        value);
  }

 private:
  static std::string query_text(Query query) {
    return json_string(kQueryNames[std::to_underlying(query)]);
  }

  static std::string order_text(const Task& task) {
    return (task.name.empty() ? "" : R"(, "name": )" + json_string(task.name)) +
           member_text("after", task.after, json_string) +
           member_text("no_dep", task.no_dep,
                       [](std::uint32_t arg) { return std::to_string(arg); });
  }

  [[nodiscard]] std::string operands_text(const Task& task) const {
    return R"(, "args": )" + list_text(task.args, *this) +
           member_text("scalars", task.scalars, *this);
  }

  [[nodiscard]] std::string text_of(const KernelTask& task) const {
    std::string text = R"("kernel": )" + kernels_text(task) + operands_text(task);
    if (task.blocks != Blocks(1)) {
      const Overloaded count_text{[](std::int64_t count) { return std::to_string(count); },
                                  [](Query query) { return query_text(query); }};
      text += R"(, "blocks": )" + std::visit(count_text, task.blocks);
    }
    if (task.sync_start) text += R"(, "sync_start": true)";
    if (task.early_dispatch) text += R"(, "early_dispatch": true)";
    if (const std::optional<Predicate>& predicate = task.predicate) {
      text += fmt::format(R"(, "if": [{}, "{}", {}])", (*this)(predicate->operand),
                          kRelationNames[std::to_underlying(predicate->relation)],
                          (*this)(predicate->constant));
    }
    return text + order_text(task);
  }

  [[nodiscard]] std::string text_of(const DummyTask& task) const {
    const std::span<const View> args = task.args;
    std::string tags = member_text("in", args.first(task.inputs), *this) +
                       member_text("inout", args.subspan(task.inputs), *this);
    return R"("dummy": {)" + tags.erase(0, 2) + '}' + order_text(task);
  }

  [[nodiscard]] std::string text_of(const AllocationTask& task) const {
    return R"("allocate": )" + list_text(task.tensors, *this) + order_text(task);
  }

  [[nodiscard]] std::string text_of(const GraphCall& call) const {
    return R"("graph": )" + json_string(call.graph) + operands_text(call) + order_text(call);
  }

  [[nodiscard]] std::string text_of(const ElementWrite& write) const {
    return R"("set": )" + (*this)(write.view) + R"(, "value": )" + (*this)(write.value);
  }

  const Body& body_;
};

}  // namespace

std::string graph_text(const Body& graph) {
  const std::string indent(6, ' ');
  return "{\n" + indent + R"("params": )" + list_text(graph.params, json_string) +
         member_text("scalars", graph.scalars, json_string) + ",\n" +
         BodyWriter(graph).members_text(graph.root, indent) + "    }";
}

std::string program_text(const Program& program) {
  std::string graphs;
  for (const auto& [name, graph] : program.graphs) {
    graphs += graphs.empty() ? "  \"graphs\": {\n    " : ",\n    ";
    graphs += json_string(name) + ": " + graph_text(graph);
  }
  if (!graphs.empty()) graphs += "\n  },\n";
  return "{\n  \"version\": 1,\n" + graphs + BodyWriter(program).members_text(program.root, "  ") +
         "}\n";
}

std::string elements_text(DType dtype, std::span<const std::byte> bytes) {
  return data_text(dtype, bytes, value_text);
}

}  // namespace lockstep::props
