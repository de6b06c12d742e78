// Images and Definitions as bytes. Every pointer and span here is 8-byte aligned.
#pragma once

#include <span>
#include <vector>

#include "runtime/base/error.h"
#include "runtime/packet/image.h"

namespace lockstep {

[[nodiscard]] std::uint64_t encoded_size(const Image& image);
// Writes encoded_size() bytes.
void encode_image(const Image& image, std::byte* destination);

// Whether untrusted bytes, at least a header long, are exactly the sections that they announce.
[[nodiscard]] Status check_image_framing(std::span<const std::byte> bytes);
// Borrows bytes whose framing is sound.
[[nodiscard]] Image decode_image(const std::byte* bytes, std::uint32_t argument_count);

// Borrows a Definition's bytes.
struct DefinitionView {
  const DefinitionHeader* header = nullptr;
  Image image;

  [[nodiscard]] std::span<const std::byte> bytes() const {
    return {records_at<const std::byte>(header), header->bytes};
  }
};

// Equal contents give equal bytes, and so an equal id.
[[nodiscard]] std::vector<std::uint64_t> encode_definition(const Image& image, TextRecord name,
                                                           std::uint32_t scalar_count);
// Checks the framing of the Definition at the start of untrusted bytes.
[[nodiscard]] Result<DefinitionView> open_definition(std::span<const std::byte> bytes);
// Borrows one whose framing is sound.
[[nodiscard]] DefinitionView reopen_definition(const std::byte* bytes);

}  // namespace lockstep
