#include "fuzz/npy/target.h"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/support/results.h"
#include "props/generate/choices.h"
#include "props/program/npy.h"
#include "runtime/base/memory.h"
#include "runtime/device/memory.h"
#include "runtime/tensor/layout.h"

namespace lockstep::fuzz {
namespace {

using props::Bytes;
using props::Choices;

constexpr std::size_t kChoiceBytes = 24;

// What NumPy calls each dtype, in the order of DType.
constexpr std::array<const char*, kDTypeCount> kNumpyTypes{
    "f4", "f2", "i4", "i2", "i1", "u1", "V2", "i8", "u8", "u2", "u4", "b1", "V1", "V1", "V1"};

struct SavedArray {
  DType dtype;
  props::Shape shape;
  std::uint32_t version;
  bool fortran_order;
  bool big_endian;
  // Little-endian and row-major.
  Bytes elements;
};

SavedArray some_array(Choices& choices) {
  SavedArray array{static_cast<DType>(choices.below(kDTypeCount)),
                   props::Shape(choices.between(1, kMaxRank)), choices.between(1, 3),
                   choices.percent(50), choices.percent(50)};
  const std::size_t bound = array.shape.size() <= 2 ? 12 : 4;
  for (std::uint32_t& size : array.shape) size = (choices.below(bound) + 1) % bound;
  array.elements.resize(props::element_count(array.shape) * element_bytes(array.dtype));
  poison(array.elements, 1);
  return array;
}

std::string dictionary_of(const SavedArray& array, Choices& choices) {
  const char* suffix = choices.percent(20) ? "L" : "";
  std::string sizes;
  for (const std::uint32_t size : array.shape) sizes += fmt::format("{}{}, ", size, suffix);
  sizes.resize(sizes.size() - (array.shape.size() == 1 ? 1 : 2));
  if (array.shape == props::Shape{1} && choices.percent(50)) sizes.clear();
  const char order = element_bytes(array.dtype) == 1 ? '|' : array.big_endian ? '>' : '<';
  std::array entries{
      fmt::format("'descr': '{}{}', ", order, kNumpyTypes[std::to_underlying(array.dtype)]),
      fmt::format("'fortran_order': {}, ", array.fortran_order ? "True" : "False"),
      fmt::format("'shape': ({}), ", sizes)};
  std::rotate(entries.begin(), entries.begin() + choices.below(entries.size()), entries.end());
  std::string text = "{" + entries[0] + entries[1] + entries[2] + "}";
  if (choices.percent(20)) std::ranges::replace(text, '\'', '"');
  return text + std::string(choices.below(256), ' ') + "\n";
}

// Counts through the indices as an odometer does, with the axis that the file stores fastest first.
std::string data_of(const SavedArray& array) {
  const std::size_t width = element_bytes(array.dtype);
  const std::size_t rank = array.shape.size();
  std::string data;
  props::Shape index(rank);
  while (data.size() < array.elements.size()) {
    std::size_t position = 0;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      position = position * array.shape[axis] + index[axis];
    }
    std::string element(records_at<const char>(&array.elements[position * width]), width);
    if (array.big_endian) std::ranges::reverse(element);
    data += element;
    for (std::size_t wheel = 0; wheel < rank; ++wheel) {
      const std::size_t axis = array.fortran_order ? wheel : rank - 1 - wheel;
      if (++index[axis] < array.shape[axis]) break;
      index[axis] = 0;
    }
  }
  return data;
}

std::string file_of(const SavedArray& array, Choices& choices) {
  const std::string dictionary = dictionary_of(array, choices);
  std::string file = "\x93NUMPY";
  file += {static_cast<char>(array.version), '\0', static_cast<char>(dictionary.size()),
           static_cast<char>(dictionary.size() >> 8)};
  if (array.version > 1) file.append(2, '\0');
  return file + dictionary + data_of(array);
}

// From an exactly sized copy, so that ASan sees a read past the end.
Result<Bytes> parse(std::string_view file, DType dtype, const props::Shape& shape) {
  const std::vector<char> copy(file.begin(), file.end());
  return props::parse_npy({copy.data(), copy.size()}, dtype, shape);
}

bool is_refusal(const Result<Bytes>& parsed) {
  return !parsed && parsed.error().code == ErrorCode::kInvalidProgram;
}

Complaint check_sound(const SavedArray& array, const std::string& file, Choices& choices) {
  const Result<Bytes> parsed = parse(file, array.dtype, array.shape);
  if (!parsed) return "a sound file gives " + outcome_text(parsed);
  if (!props::same_bytes(*parsed, array.elements)) return "a sound file gives the wrong elements";
  if (!is_refusal(parse(file.substr(0, choices.below(file.size())), array.dtype, array.shape)) ||
      !is_refusal(parse(file + '\0', array.dtype, array.shape))) {
    return "a file of the wrong length is not refused";
  }
  const std::uint32_t other = choices.below(kDTypeCount);
  const bool takes_bytes = array.dtype == DType::kU8 && kNumpyTypes[other] == std::string("V1");
  if (!takes_bytes &&
      kNumpyTypes[other] != std::string(kNumpyTypes[std::to_underlying(array.dtype)]) &&
      !is_refusal(parse(file, static_cast<DType>(other), array.shape))) {
    return "a file of another dtype is not refused";
  }
  props::Shape reshaped(array.shape.rbegin(), array.shape.rend());
  if (reshaped == array.shape) reshaped.push_back(1);
  if (is_refusal(parse(file, array.dtype, reshaped))) return std::nullopt;
  return "a file of another shape is not refused";
}

std::array<std::uint32_t, 256> histogram_of(std::span<const std::byte> bytes) {
  std::array<std::uint32_t, 256> counts{};
  for (const std::byte byte : bytes) ++counts[std::to_integer<std::size_t>(byte)];
  return counts;
}

Complaint check_damaged(const SavedArray& array, const std::string& file, Tally* tally) {
  const Result<Bytes> parsed = parse(file, array.dtype, array.shape);
  if (tally != nullptr) ++(*tally)[parsed ? "damaged: accepted" : "damaged: refused"];
  if (is_refusal(parsed)) return std::nullopt;
  if (!parsed) return "a file was refused with " + outcome_text(parsed);
  if (parsed->size() != array.elements.size() || parsed->size() > file.size()) {
    return "an accepted file gives the wrong number of bytes";
  }
  if (histogram_of(*parsed) != histogram_of(std::as_bytes(std::span(file)).last(parsed->size()))) {
    return "an accepted file gives bytes that are not its data";
  }
  return std::nullopt;
}

}  // namespace

Complaint examine_npy(Input input, Tally* tally) {
  const std::size_t split = std::min(input.size(), kChoiceBytes);
  Choices choices(input.first(split));
  const SavedArray array = some_array(choices);
  std::string file = file_of(array, choices);
  if (tally != nullptr) {
    ++(*tally)[fmt::format("version {}", array.version)];
    ++(*tally)[array.fortran_order ? "Fortran order" : "C order"];
    ++(*tally)[array.big_endian ? "big-endian" : "little-endian"];
  }
  if (Complaint complaint = check_sound(array, file, choices)) return complaint;

  const std::string patch(input.begin() + static_cast<std::ptrdiff_t>(split), input.end());
  const std::size_t start = choices.below(256) % file.size();
  const std::array lengths{patch.size(), std::size_t{0}, std::size_t{1}, file.size()};
  return check_damaged(array, file.replace(start, choices.pick(lengths), patch), tally);
}

}  // namespace lockstep::fuzz
