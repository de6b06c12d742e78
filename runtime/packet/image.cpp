#include "runtime/packet/image.h"

#include <fmt/format.h>

#include <algorithm>

namespace lockstep {

std::string in_quotes(std::string_view text) { return fmt::format("{:?}", text); }

std::string describe_buffer(std::string_view name, std::uint32_t buffer, std::uint32_t arguments) {
  if (!name.empty()) return in_quotes(name);
  return buffer < arguments ? fmt::format("run argument {}", buffer)
                            : fmt::format("temporary {}", buffer - arguments);
}

std::string Image::buffer_name(std::uint32_t buffer) const {
  return describe_buffer(text_of(buffers[buffer].name), buffer, argument_count);
}

std::uint32_t Image::submission_number(std::uint32_t task) const {
  const auto joins = std::ranges::count(tasks.first(task), TaskKind::kJoin, &TaskRecord::kind);
  return task - static_cast<std::uint32_t>(joins);
}

OwnedImage OwnedImage::copy_of(const Image& image) {
  OwnedImage copy{{.argument_count = image.argument_count, .heap_bytes = image.heap_bytes}};
  for_each_section([](const char*, auto& to, auto from) { to.assign(from.begin(), from.end()); },
                   copy, image);
  return copy;
}

Image OwnedImage::view() const {
  Image image{{.argument_count = argument_count, .heap_bytes = heap_bytes}};
  for_each_section([](const char*, auto& to, const auto& from) { to = from; }, image, *this);
  return image;
}

void OwnedImage::clear() {
  argument_count = 0;
  heap_bytes = 0;
  for_each_section([](const char*, auto& section) { section.clear(); }, *this);
}

TextRecord OwnedImage::add_text(std::string_view piece) {
  const TextRecord record{size32(text), size32(piece)};
  text.insert(text.end(), piece.begin(), piece.end());
  return record;
}

}  // namespace lockstep
