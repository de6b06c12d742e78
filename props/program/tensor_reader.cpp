#include "props/program/tensor_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <limits>

#include "props/program/file.h"
#include "props/program/limits.h"
#include "props/program/npy.h"
#include "props/program/view_text.h"

namespace lockstep::props {
namespace {

Direction read_direction(JsonNode node) {
  const std::string name = folded(node.view());
  for (const auto known : {Direction::kIn, Direction::kOut, Direction::kInOut, Direction::kTemp}) {
    if (name == name_of(known)) return known;
  }
  node.refuse(
      fmt::format("unknown direction {}; use in, out, inout or temp", excerpt(node.text())));
}

Shape read_shape(JsonNode node) {
  Shape shape;
  for (const JsonNode item : node.each()) {
    const std::int64_t size = item.integer();
    if (!std::in_range<std::uint32_t>(size)) item.refuse("a size must be from 0 to 2^32 - 1");
    shape.push_back(static_cast<std::uint32_t>(size));
  }
  if (shape.empty() || shape.size() > kMaxTensorRank) {
    node.refuse(fmt::format("the rank is {}, and must be 1 to {}", shape.size(), kMaxTensorRank));
  }
  return shape;
}

Scalar read_value(JsonNode node, DType dtype) {
  if (dtype == DType::kBool && node.is_flag()) return node.flag() ? 1 : 0;
  return read_scalar(node);
}

std::uint64_t read_element(JsonNode node, DType dtype) {
  if (!node.is_text() || !node.text().starts_with("bits:")) {
    return encode_or_refuse(node, read_value(node, dtype), dtype);
  }
  const std::string_view digits = node.view().substr(5);
  std::uint64_t bits = 0;
  const auto [end, status] = std::from_chars(digits.begin(), digits.end(), bits, 16);
  const std::size_t most = std::size_t{2} * element_bytes(dtype);
  if (status != std::errc{} || end != digits.end() || digits.size() > most) {
    node.refuse(fmt::format("expected 1 to {} hexadecimal digits after \"bits:\"", most));
  }
  return bits;
}

Bytes read_data(JsonNode node, const Tensor& tensor) {
  const JsonItems items = node.each();
  if (items.size() != element_count(tensor.shape)) {
    node.refuse(fmt::format("shape {} needs a flat list of {} values, and this has {}",
                            shape_text(tensor.shape), element_count(tensor.shape), items.size()));
  }
  const std::size_t width = element_bytes(tensor.dtype);
  Bytes bytes(items.size() * width);
  std::byte* next = bytes.data();
  for (const JsonNode item : items) {
    const std::uint64_t bits = read_element(item, tensor.dtype);
    std::memcpy(std::exchange(next, next + width), &bits, width);
  }
  return bytes;
}

}  // namespace

std::string folded(std::string_view given) {
  std::string text(given);
  std::erase(text, '_');
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return text;
}

DType read_dtype(JsonNode node) {
  constexpr auto kLongPrefixes = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"bfloat", "bf"}, {"float", "f"}, {"fp", "f"}, {"uint", "u"}, {"int", "i"}});
  std::string name = folded(node.view());
  for (const auto& [long_form, short_form] : kLongPrefixes) {
    if (name.starts_with(long_form)) name.replace(0, long_form.size(), short_form);
  }
  if (const auto dtype = dtype_named(name)) return *dtype;
  std::string known;
  for (const DTypeTraits& traits : kDTypeTraits) known.append(" ").append(traits.name);
  node.refuse(fmt::format("unknown dtype {}; the dtypes are{}", excerpt(node.text()), known));
}

std::optional<Scalar> number_named(std::string_view name) {
  using Limits = std::numeric_limits<double>;
  const std::string word = folded(name);
  if (word == "inf" || word == "infinity") return Limits::infinity();
  if (word == "-inf" || word == "-infinity") return -Limits::infinity();
  if (word == "nan") return Limits::quiet_NaN();
  return std::nullopt;
}

Scalar read_scalar(JsonNode node) {
  const std::optional<Scalar> named = node.is_text() ? number_named(node.text()) : std::nullopt;
  return named ? *named : node.number();
}

std::uint64_t encode_or_refuse(JsonNode node, Scalar value, DType dtype) {
  const auto element = encode_element(value, dtype);
  if (!element) node.refuse(fmt::format("{} cannot hold {}", name_of(dtype), to_string(value)));
  return *element;
}

Tensor TensorReader::read(JsonNode node) {
  node.allow_only({"name", "dtype", "shape", "direction", "data", "fill", "file"});
  Tensor tensor{.name = node.at("name").text(),
                .dtype = read_dtype(node.at("dtype")),
                .shape = read_shape(node.at("shape")),
                .direction = read_direction(node.at("direction"))};
  if (!is_tensor_name(tensor.name)) {
    node.at("name").refuse(excerpt(tensor.name) +
                           " cannot name a tensor: it is empty, has a space at one end, or reads as"
                           " a view");
  }
  count_bytes(node.at("shape"), tensor);
  tensor.contents = read_contents(node, tensor);
  return tensor;
}

void TensorReader::count_bytes(JsonNode node, const Tensor& tensor) {
  Shape spanned = tensor.shape;
  std::ranges::replace(spanned, 0U, 1U);
  if (element_count(spanned) > kMaxTensorBytes / element_bytes(tensor.dtype)) {
    node.refuse(fmt::format("tensor {} is larger than the limit of {} GiB", excerpt(tensor.name),
                            kMaxTensorBytes >> 30));
  }
  total_bytes_ += byte_count(tensor);
  if (total_bytes_ > kMaxProgramBytes) {
    node.refuse(fmt::format("the tensors together are larger than the limit of {} GiB",
                            kMaxProgramBytes >> 30));
  }
}

Contents TensorReader::read_contents(JsonNode node, const Tensor& tensor) {
  const auto data = node.find("data");
  const auto fill = node.find("fill");
  const auto file = node.find("file");
  if ((data && fill) || (data && file) || (fill && file)) {
    node.refuse("give only one of data, fill and file");
  }
  if (tensor.direction == Direction::kTemp && (data || file)) {
    node.refuse("a temp may have a fill, but no data or file");
  }
  if (data) return read_data(*data, tensor);
  if (file) return read_npy(*file, tensor);
  if (fill) {
    const Scalar value = read_value(*fill, tensor.dtype);
    encode_or_refuse(*fill, value, tensor.dtype);
    return Fill{value};
  }
  if (!is_staged(tensor.direction)) return {};
  if (element_count(tensor.shape) == 0) return Bytes{};  // An empty list may be left out.
  node.refuse(fmt::format("{} tensor {} needs data, a fill or a file", name_of(tensor.direction),
                          excerpt(tensor.name)));
}

Bytes TensorReader::read_npy(JsonNode node, const Tensor& tensor) {
  if (!directory_) node.refuse("a program that was not read from a file cannot name one");
  const std::filesystem::path path = *directory_ / node.text();
  // Opening a pipe that nobody writes would hang.
  std::error_code ignored;
  if (node.text().contains('\0') || std::filesystem::is_other(path, ignored)) {
    node.refuse(excerpt(node.text()) + " is not a regular file", ErrorCode::kIoError);
  }
  files_.push_back(path);
  const std::string file =
      node.value_or_refuse(read_file(path, kMaxNpyHeaderBytes + byte_count(tensor) + 1));
  auto bytes = parse_npy(file, tensor.dtype, tensor.shape);
  if (!bytes) node.refuse(excerpt(node.text()) + ": " + bytes.error().message);
  return *std::move(bytes);
}

}  // namespace lockstep::props
