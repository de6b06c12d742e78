#include "props/program/sources.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "props/program/json.h"
#include "props/program/tensor_reader.h"

namespace lockstep::props {
namespace {

// Room is left for what makes a name unique.
constexpr std::size_t kMaxKernelNameBytes = 900;

bool has(JsonNode root, std::string_view key) {
  const std::optional<JsonNode> value = root.find(key);
  return value && !value->says_nothing();
}

std::string read_word(JsonNode node) {
  std::string text = node.text();
  if (text.empty() || text.contains('\0') || text.size() > kMaxKernelNameBytes) {
    node.refuse(fmt::format("expected 1 to {} bytes, none of them zero", kMaxKernelNameBytes));
  }
  return text;
}

Scalar read_number(JsonNode node) {
  if (node.is_flag()) return node.flag() ? 1 : 0;
  return read_scalar(node);
}

std::uint64_t read_bits(JsonNode node) {
  if (!node.is_object()) {
    const Scalar value = read_number(node);
    return value.kind() == Scalar::Kind::kFloat ? encode_or_refuse(node, value, DType::kF32)
                                                : value.bits();
  }
  node.allow_only({"dtype", "value"});
  // No tensor has this type.
  const std::string name = folded(node.at("dtype").text());
  if (name == "f64" || name == "float64" || name == "fp64") {
    return std::bit_cast<std::uint64_t>(read_number(node.at("value")).to_double());
  }
  const JsonNode value = node.at("value");
  const DType dtype = read_dtype(node.at("dtype"));
  return encode_or_refuse(value, read_number(value), dtype);
}

SourceKernel read_kernel(JsonNode node) {
  node.allow_only({"id", "source", "core", "name"});
  const std::int64_t id = node.at("id").integer();
  if (id < 0 || !std::in_range<std::int32_t>(id))
    node.at("id").refuse("an id is from 0 to 2^31 - 1");
  const std::string core = folded(node.at("core").text());
  if (core != "aic" && core != "aiv") {
    node.at("core").refuse(fmt::format("unknown core {}; use aic or aiv", excerpt(core)));
  }
  return {static_cast<std::int32_t>(id), read_word(node.at("source")), core == "aic",
          read_word(node.find("name").value_or(node.at("source")))};
}

}  // namespace

bool names_sources(JsonNode root) {
  return has(root, "orchestration") || has(root, "kernels") || has(root, "scalars");
}

Sources read_sources(JsonNode root, const std::filesystem::path& directory) {
  const JsonNode orchestration = root.at("orchestration");
  for (const std::string_view key : {"tasks", "graphs"}) {
    if (has(root, key)) root.at(key).refuse("a program that names an orchestration has none");
  }
  for (const JsonNode tensor : root.items_of("tensors")) {
    if (folded(tensor.at("direction").text()) == "temp") {
      tensor.refuse("the orchestration allocates its own temporaries; use in, out or inout");
    }
  }
  orchestration.allow_only({"source", "entry"});
  const std::optional<JsonNode> entry = orchestration.find("entry");
  Sources sources{directory, read_word(orchestration.at("source")),
                  entry ? read_word(*entry) : "aicpu_orchestration_entry"};
  for (const JsonNode scalar : root.items_of("scalars"))
    sources.scalars.push_back(read_bits(scalar));

  std::set<std::int32_t> ids;
  std::multiset<std::string> names;
  for (const JsonNode node : root.items_of("kernels")) {
    if (ids.size() == kMaxSourceKernels) {
      node.refuse(fmt::format("the limit is {} kernels", kMaxSourceKernels));
    }
    const SourceKernel& kernel = sources.kernels.emplace_back(read_kernel(node));
    if (!ids.insert(kernel.id).second) node.at("id").refuse("an earlier kernel has this id");
    names.insert(kernel.name);
  }
  for (SourceKernel& kernel : sources.kernels) {
    if (names.count(kernel.name) > 1) kernel.name += fmt::format(" #{}", kernel.id);
  }
  return sources;
}

}  // namespace lockstep::props
