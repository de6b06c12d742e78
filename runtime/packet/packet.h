#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/base/error.h"
#include "runtime/packet/image.h"

namespace lockstep {

// The parts of a packet, borrowed from its bytes.
struct PacketView {
  const PacketHeader* header;
  std::span<const Region> bindings;
  Image image;
};

// Owns a packet's bytes, suitably aligned. It promises nothing about them: every launch validates.
class Packet {
 public:
  Packet() = default;
  explicit Packet(std::span<const std::byte> bytes);

  // Becomes the unbound packet of `image`, reusing its storage. Equal images give equal bytes.
  void serialize(const Image& image);

  // Fills the binding header for one launch, leaving the image as it is. Fails, changing nothing,
  // if the header is damaged or is for another number of arguments.
  [[nodiscard]] Status bind(const SlotIdentity& slot, std::span<const Region> arguments);

  // Makes the stated length and both checksums agree with the bytes, as far as there is a header.
  void update_checksums();

  [[nodiscard]] std::span<const std::byte> bytes() const {
    return std::as_bytes(std::span(words_)).first(size_);
  }
  [[nodiscard]] std::span<std::byte> mutable_bytes() {
    return std::as_writable_bytes(std::span(words_)).first(size_);
  }

 private:
  void resize(std::size_t bytes);

  std::vector<std::uint64_t> words_;
  std::size_t size_ = 0;
};

// Checks the framing of untrusted, 8-byte-aligned bytes: magic, version, lengths and checksums. The
// records inside are still unchecked; see validate.h.
[[nodiscard]] Result<PacketView> open_packet(std::span<const std::byte> bytes);

// The same view of a copy of bytes that open_packet() accepted, without checking them again.
[[nodiscard]] PacketView reopen_packet(std::span<const std::byte> bytes);

}  // namespace lockstep
