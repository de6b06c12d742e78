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

std::string task_text(const Program& program, const KernelTask& task) {
  std::string text = R"({"kernel": )" + kernels_text(task);
  text += R"(, "args": )" + list_text(task.args, [&](const View& view) {
            return json_string(view_text(program, view));
          });
  if (!task.scalars.empty()) text += R"(, "scalars": )" + list_text(task.scalars, scalar_text);
  if (task.blocks != 1) text += R"(, "blocks": )" + std::to_string(task.blocks);
  if (!task.name.empty()) text += R"(, "name": )" + json_string(task.name);
  if (!task.after.empty()) text += R"(, "after": )" + list_text(task.after, json_string);
  return text + '}';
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

// The members of a scope's object, each starting a line at `indent`.
std::string members_text(const Program& program, const Scope& scope, const std::string& indent) {
  const auto declaration_text = [&](TensorIndex index) {
    return tensor_text(program.tensor(index));
  };
  const Overloaded step_text{
      [&](const KernelTask& task) { return task_text(program, task); },
      [&](const Scope& inner) {
        return "{\"scope\": {\n" + members_text(program, inner, indent + "    ") + indent + "  }}";
      }};
  std::string text;
  if (!scope.tensors.empty()) {
    text = indent + R"("tensors": )" + lines_text(scope.tensors, indent, declaration_text) + ",\n";
  }
  const auto visit_step = [&](const Step& step) { return std::visit(step_text, step); };
  return text + indent + R"("tasks": )" + lines_text(scope.steps, indent, visit_step) + '\n';
}

}  // namespace

std::string program_text(const Program& program) {
  return "{\n  \"version\": 1,\n" + members_text(program, program.root, "  ") + "}\n";
}

std::string elements_text(DType dtype, std::span<const std::byte> bytes) {
  return data_text(dtype, bytes, value_text);
}

}  // namespace lockstep::props
