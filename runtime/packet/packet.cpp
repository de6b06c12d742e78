#include "runtime/packet/packet.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/base/checksum.h"
#include "runtime/packet/image_bytes.h"

namespace lockstep {
namespace {

constexpr std::size_t kChecksummedFrom = offsetof(PacketHeader, version);

std::uint64_t image_offset(std::uint32_t argument_count) {
  return sizeof(PacketHeader) + std::uint64_t{argument_count} * sizeof(Region);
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
  const std::uint64_t image_start = image_offset(image.argument_count);
  resize(image_start + encoded_size(image));
  const std::span<std::byte> bytes = mutable_bytes();
  std::ranges::fill(bytes.first(image_start), std::byte{0});
  copy_bytes(bytes.data(), bytes_of(PacketHeader{.magic = kPacketMagic,
                                                 .version = kPacketVersion,
                                                 .argument_count = image.argument_count}));
  encode_image(image, bytes.data() + image_start);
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
  LOCKSTEP_TRY(check_image_framing(bytes.subspan(image_offset(header.argument_count))));
  return reopen_packet(bytes);
}

PacketView reopen_packet(std::span<const std::byte> bytes) {
  const auto* header = records_at<const PacketHeader>(bytes.data());
  const std::uint32_t arguments = header->argument_count;
  return {header,
          {records_at<const Region>(bytes.data() + sizeof(PacketHeader)), arguments},
          decode_image(bytes.data() + image_offset(arguments), arguments)};
}

}  // namespace lockstep
