#include "runtime/packet/image_bytes.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/base/checksum.h"

namespace lockstep {
namespace {

template <class Record>
std::uint64_t section_bytes(std::span<const Record> /*section*/, std::uint64_t count) {
  return align_up(count * sizeof(Record), kSectionAlignment);
}

}  // namespace

std::uint64_t encoded_size(const Image& image) {
  std::uint64_t total = sizeof(ImageHeader);
  for_each_section(
      [&](const char*, auto section) { total += section_bytes(section, section.size()); }, image);
  return total;
}

void encode_image(const Image& image, std::byte* destination) {
  ImageHeader header{.heap_bytes = image.heap_bytes};
  std::byte* cursor = destination + sizeof(ImageHeader);
  std::size_t slot = 0;
  for_each_section(
      [&](const char*, auto section) {
        header.counts[slot++] = size32(section);
        std::byte* end = cursor + section_bytes(section, section.size());
        copy_bytes(cursor, std::as_bytes(section));
        std::fill(cursor + section.size_bytes(), end, std::byte{0});
        cursor = end;
      },
      image);
  copy_bytes(destination, bytes_of(header));
}

Status check_image_framing(std::span<const std::byte> bytes) {
  const auto& counts = records_at<const ImageHeader>(bytes.data())->counts;
  if (std::ranges::max(counts) > kMaxSectionRecords) {
    return fail(ErrorCode::kInvalidPacket, "a section is too large");
  }
  const Image types;
  std::size_t slot = 0;
  std::uint64_t total = sizeof(ImageHeader);
  for_each_section(
      [&](const char*, auto section) { total += section_bytes(section, counts[slot++]); }, types);
  if (std::ranges::max(std::span(counts).subspan(slot)) != 0) {
    return fail(ErrorCode::kInvalidPacket, "a reserved section is not empty");
  }
  if (total != bytes.size()) {
    return fail(ErrorCode::kInvalidPacket,
                fmt::format("the sections take {} bytes of an image of {}", total, bytes.size()));
  }
  return {};
}

Image decode_image(const std::byte* bytes, std::uint32_t argument_count) {
  const auto& header = *records_at<const ImageHeader>(bytes);
  Image image{{.argument_count = argument_count, .heap_bytes = header.heap_bytes}};
  const std::byte* cursor = bytes + sizeof(ImageHeader);
  std::size_t slot = 0;
  for_each_section(
      [&]<class Record>(const char*, std::span<const Record>& section) {
        section = {records_at<const Record>(cursor), header.counts[slot++]};
        cursor += section_bytes(section, section.size());
      },
      image);
  return image;
}

std::vector<std::uint64_t> encode_definition(const Image& image, TextRecord name,
                                             std::uint32_t scalar_count) {
  DefinitionHeader header{.bytes = sizeof(DefinitionHeader) + encoded_size(image),
                          .name = name,
                          .argument_count = image.argument_count,
                          .scalar_count = scalar_count};
  std::vector<std::uint64_t> words(header.bytes / sizeof(std::uint64_t));
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(words));
  copy_bytes(bytes.data(), bytes_of(header));
  encode_image(image, bytes.data() + sizeof(header));
  header.id = DefinitionId{checksum(bytes)};
  copy_bytes(bytes.data(), bytes_of(header));
  return words;
}

Result<DefinitionView> open_definition(std::span<const std::byte> bytes) {
  constexpr std::size_t kHeaders = sizeof(DefinitionHeader) + sizeof(ImageHeader);
  const std::uint64_t length =
      bytes.size() < kHeaders ? 0 : records_at<const DefinitionHeader>(bytes.data())->bytes;
  if (length < kHeaders || length > bytes.size()) {
    return fail(ErrorCode::kInvalidPacket, "its length does not fit the section");
  }
  LOCKSTEP_TRY(check_image_framing(bytes.first(length).subspan(sizeof(DefinitionHeader))));
  return reopen_definition(bytes.data());
}

DefinitionView reopen_definition(const std::byte* bytes) {
  const auto* header = records_at<const DefinitionHeader>(bytes);
  return {header, decode_image(bytes + sizeof(DefinitionHeader), header->argument_count)};
}

}  // namespace lockstep
