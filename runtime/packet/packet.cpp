#include "runtime/packet/packet.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/base/checksum.h"

namespace lockstep {
namespace {

constexpr std::size_t kChecksummedFrom = offsetof(PacketHeader, version);

std::uint64_t image_offset(std::uint32_t argument_count) {
  return sizeof(PacketHeader) + std::uint64_t{argument_count} * sizeof(Region);
}

template <class Record>
std::uint64_t section_bytes(std::span<const Record> /*section*/, std::uint64_t count) {
  return align_up(count * sizeof(Record), kSectionAlignment);
}

std::uint64_t header_checksum(std::span<const std::byte> bytes, const PacketHeader& header) {
  return checksum(bytes.first(image_offset(header.argument_count)).subspan(kChecksummedFrom));
}

std::uint64_t image_checksum(std::span<const std::byte> bytes, const PacketHeader& header) {
  return checksum(bytes.subspan(image_offset(header.argument_count)));
}

std::unexpected<Error> damaged(std::string why) {
  return fail(ErrorCode::kInvalidPacket, std::move(why));
}

Status check_header(std::span<const std::byte> bytes) {
  if (bytes.size() < sizeof(PacketHeader)) {
    return damaged(fmt::format("{} bytes are too few for a packet header", bytes.size()));
  }
  const auto& header = *records_at<const PacketHeader>(bytes.data());
  if (header.magic != kPacketMagic) return damaged("not a Lockstep packet: wrong magic");
  if (header.version != kPacketVersion) {
    return damaged(fmt::format("unknown packet version {}; this Lockstep reads version {}",
                               header.version, kPacketVersion));
  }
  if (header.packet_bytes != bytes.size()) {
    return damaged(fmt::format("the header states {} bytes, but there are {}", header.packet_bytes,
                               bytes.size()));
  }
  if (image_offset(header.argument_count) + sizeof(ImageHeader) > bytes.size()) {
    return damaged(fmt::format("no room for an image after {} arguments", header.argument_count));
  }
  if (header.header_checksum != header_checksum(bytes, header)) {
    return damaged("the header's checksum does not match");
  }
  return {};
}

Status check_section_table(std::span<const std::byte> image_bytes) {
  const auto& counts = records_at<const ImageHeader>(image_bytes.data())->counts;
  if (std::ranges::max(counts) > kMaxSectionRecords) return damaged("a section is too large");
  const Image types;
  std::size_t slot = 0;
  std::uint64_t total = sizeof(ImageHeader);
  for_each_section(
      [&](const char*, auto section) { total += section_bytes(section, counts[slot++]); }, types);
  if (std::ranges::max(std::span(counts).subspan(slot)) != 0) {
    return damaged("a reserved section is not empty");
  }
  if (total != image_bytes.size()) {
    return damaged(
        fmt::format("the sections take {} bytes of an image of {}", total, image_bytes.size()));
  }
  return {};
}

}  // namespace

Packet::Packet(std::span<const std::byte> bytes) {
  resize(bytes.size());
  copy_bytes(mutable_bytes().data(), bytes);
}

void Packet::resize(std::size_t bytes) {
  const std::size_t words = (bytes + sizeof(std::uint64_t) - 1) / sizeof(std::uint64_t);
  if (words > words_.size()) words_.resize(words);
  size_ = bytes;
}

void Packet::serialize(const Image& image) {
  ImageHeader image_header{.heap_bytes = image.heap_bytes};
  const std::uint64_t image_start = image_offset(image.argument_count);
  std::uint64_t total = image_start + sizeof(ImageHeader);
  std::size_t slot = 0;
  for_each_section(
      [&](const char*, auto section) {
        image_header.counts[slot++] = size32(section);
        total += section_bytes(section, section.size());
      },
      image);
  resize(total);

  std::byte* cursor = mutable_bytes().data();
  const auto put = [&cursor](std::span<const std::byte> bytes, std::uint64_t room) {
    copy_bytes(cursor, bytes);
    std::fill(cursor + bytes.size(), cursor + room, std::byte{0});
    cursor += room;
  };
  put(bytes_of(PacketHeader{.magic = kPacketMagic,
                            .version = kPacketVersion,
                            .argument_count = image.argument_count}),
      image_start);
  put(bytes_of(image_header), sizeof(ImageHeader));
  for_each_section(
      [&](const char*, auto section) {
        put(std::as_bytes(section), section_bytes(section, section.size()));
      },
      image);
  update_checksums();
}

Status Packet::bind(const SlotIdentity& slot, std::span<const Region> arguments) {
  LOCKSTEP_TRY(check_header(bytes()));
  auto& header = *records_at<PacketHeader>(mutable_bytes().data());
  if (header.argument_count != arguments.size()) {
    return fail(ErrorCode::kInvalidArgument, fmt::format("the packet takes {} tensors, not {}",
                                                         header.argument_count, arguments.size()));
  }
  header.slot = slot;
  copy_bytes(mutable_bytes().data() + sizeof(PacketHeader), std::as_bytes(arguments));
  header.header_checksum = header_checksum(bytes(), header);
  return {};
}

void Packet::update_checksums() {
  if (size_ < sizeof(PacketHeader)) return;
  auto& header = *records_at<PacketHeader>(mutable_bytes().data());
  header.packet_bytes = size_;
  if (image_offset(header.argument_count) > size_) return;
  header.image_checksum = image_checksum(bytes(), header);
  header.header_checksum = header_checksum(bytes(), header);
}

Result<PacketView> open_packet(std::span<const std::byte> bytes) {
  LOCKSTEP_TRY(check_header(bytes));
  const auto& header = *records_at<const PacketHeader>(bytes.data());
  if (header.image_checksum != image_checksum(bytes, header)) {
    return damaged("the image's checksum does not match");
  }
  LOCKSTEP_TRY(check_section_table(bytes.subspan(image_offset(header.argument_count))));
  return reopen_packet(bytes);
}

PacketView reopen_packet(std::span<const std::byte> bytes) {
  const auto* header = records_at<const PacketHeader>(bytes.data());
  const std::byte* cursor = bytes.data() + image_offset(header->argument_count);
  const auto& image_header = *records_at<const ImageHeader>(cursor);
  cursor += sizeof(ImageHeader);
  PacketView view{
      .header = header,
      .bindings = {records_at<const Region>(bytes.data() + sizeof(PacketHeader)),
                   header->argument_count},
      .image = {{.argument_count = header->argument_count, .heap_bytes = image_header.heap_bytes}}};
  std::size_t slot = 0;
  for_each_section(
      [&]<class Record>(const char*, std::span<const Record>& section) {
        section = {records_at<const Record>(cursor), image_header.counts[slot++]};
        cursor += section_bytes(section, section.size());
      },
      view.image);
  return view;
}

}  // namespace lockstep
