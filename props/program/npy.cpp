#include "props/program/npy.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <string>

#include "props/program/json.h"
#include "props/program/view_text.h"

namespace lockstep::props {
namespace {

struct Header {
  std::string descr;
  bool fortran_order = false;
  Shape shape;
  std::string_view data;
};

std::unexpected<Error> refuse(std::string cause) {
  return fail(ErrorCode::kInvalidProgram, std::move(cause));
}

// The text between `opening` and the next `closing`.
std::optional<std::string_view> between(std::string_view text, std::string_view opening,
                                        char closing) {
  const std::size_t found = text.find(opening);
  if (found == std::string_view::npos) return std::nullopt;
  text.remove_prefix(found + opening.size());
  const std::size_t length = text.find(closing);
  if (length == std::string_view::npos) return std::nullopt;
  return text.substr(0, length);
}

std::optional<Shape> parse_shape(std::string_view text) {
  Shape shape;
  while (!text.empty()) {
    const auto [end, status] = std::from_chars(text.begin(), text.end(), shape.emplace_back());
    if (status != std::errc{}) return std::nullopt;
    text = {end, text.end()};
    if (text.starts_with('L')) text.remove_prefix(1);  // Python 2 wrote long integers so.
    if (text.starts_with(',')) text.remove_prefix(1);
  }
  if (shape.empty()) shape.push_back(1);
  return shape;
}

Result<Header> parse_header(std::string_view file) {
  if (file.starts_with("PK")) return refuse("it is an .npz archive; save the array with np.save");
  if (!file.starts_with("\x93NUMPY") || file.size() < 12) return refuse("it is not a .npy file");
  const int version = static_cast<unsigned char>(file[6]);
  if (version < 1 || version > 3) return refuse(fmt::format("unknown .npy version {}", version));
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &file[8], length_bytes);
  const std::size_t start = 8 + length_bytes;
  if (start + length > std::min(file.size(), kMaxNpyHeaderBytes)) {
    return refuse("its header is cut short or too long");
  }

  std::string dictionary(file.substr(start, length));
  std::erase(dictionary, ' ');
  std::ranges::replace(dictionary, '"', '\'');
  const auto descr = between(dictionary, "'descr':'", '\'');
  const auto sizes = between(dictionary, "'shape':(", ')');
  const auto shape = sizes ? parse_shape(*sizes) : std::nullopt;
  const bool fortran_order = dictionary.contains("'fortran_order':True");
  if (!descr || !shape || !(fortran_order || dictionary.contains("'fortran_order':False"))) {
    return refuse("its header does not describe a plain array");
  }
  return Header{std::string(*descr), fortran_order, *shape, file.substr(start + length)};
}

// NumPy has no bf16 or 8-bit floats, and saves those of its extensions as raw ("V") elements.
char numpy_kind(DType dtype) {
  switch (kind_of(dtype)) {
    case NumberKind::kFloat: return dtype == DType::kBf16 ? 'V' : 'f';
    case NumberKind::kSigned: return 'i';
    case NumberKind::kBool: return 'b';
    case NumberKind::kUnsigned:
    case NumberKind::kOpaque: break;
  }
  return 'u';
}

bool holds_dtype(std::string_view type, DType dtype) {
  const auto is = [&](char kind) { return type == kind + std::to_string(element_bytes(dtype)); };
  return is(numpy_kind(dtype)) || (kind_of(dtype) == NumberKind::kOpaque && is('V'));
}

// Where the element at a row-major position lies in column-major data.
std::size_t column_major_position(std::size_t row_major, const Shape& shape) {
  std::size_t position = 0;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    position = position * shape[axis] + row_major % shape[axis];
    row_major /= shape[axis];
  }
  return position;
}

}  // namespace

Result<Bytes> parse_npy(std::string_view file, DType dtype, const Shape& shape) {
  const auto header = parse_header(file);
  if (!header) return std::unexpected(header.error());
  std::string_view type = header->descr;
  const bool big_endian = type.starts_with('>');
  if (type.find_first_of("<>|=") == 0) type.remove_prefix(1);
  if (!holds_dtype(type, dtype)) {
    return refuse(fmt::format("it holds NumPy type {} but the tensor is {}; convert it with astype",
                              excerpt(header->descr), name_of(dtype)));
  }
  if (header->shape != shape) {
    return refuse(fmt::format("it has shape {} but the tensor has shape {}",
                              shape_text(header->shape), shape_text(shape)));
  }
  const std::size_t width = element_bytes(dtype);
  const std::size_t count = element_count(shape);
  if (header->data.size() != count * width) {
    return refuse(fmt::format("it has {} than the {} bytes of data that its shape needs",
                              header->data.size() < count * width ? "fewer" : "more",
                              count * width));
  }

  const std::span<const std::byte> data = std::as_bytes(std::span(header->data));
  if (!header->fortran_order && !big_endian) return Bytes(data.begin(), data.end());
  Bytes bytes(count * width);
  for (std::size_t position = 0; position < count; ++position) {
    std::byte* element = &bytes[position * width];
    const std::size_t source =
        header->fortran_order ? column_major_position(position, shape) : position;
    std::memcpy(element, &header->data[source * width], width);
    if (big_endian) std::reverse(element, element + width);
  }
  return bytes;
}

std::string npy_file(DType dtype, const Shape& shape, std::span<const std::byte> elements) {
  constexpr std::size_t kPreambleBytes = 10;
  constexpr std::size_t kDataAlignment = 64;
  std::string sizes;
  for (const std::uint32_t size : shape) sizes += fmt::format("{},", size);
  std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({})}}",
                                   numpy_kind(dtype), element_bytes(dtype), sizes);
  header.append(kDataAlignment - 1 - (kPreambleBytes + header.size()) % kDataAlignment, ' ');
  header += '\n';
  std::string file = "\x93NUMPY";
  file += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return file.append(header).append(reinterpret_cast<const char*>(elements.data()),
                                    elements.size());
}

}  // namespace lockstep::props
