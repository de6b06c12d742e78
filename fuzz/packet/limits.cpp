#include "fuzz/packet/limits.h"

#include "runtime/packet/image_bytes.h"

namespace lockstep::fuzz {

Packet doubling_calls(std::uint32_t levels) {
  OwnedImage image;
  std::vector<std::byte> definitions;
  for (std::uint32_t level = 0; level <= levels; ++level) {
    const std::vector<std::uint64_t> words = encode_definition(image.view(), {}, 0);
    const std::span<const std::byte> bytes = std::as_bytes(std::span(words));
    definitions.insert(definitions.end(), bytes.begin(), bytes.end());
    image.clear();
    for (std::uint32_t call = 0; call < (level < levels ? 2 : 1); ++call) {
      image.calls.push_back({reopen_definition(bytes.data()).header->id, 0});
      image.tasks.push_back(
          {.blocks = call, .kernels = {kNoKernel, kNoKernel, kNoKernel}, .kind = TaskKind::kGraph});
    }
  }
  image.definitions = definitions;
  Packet packet;
  packet.serialize(image.view());
  return packet;
}

Packet most_kernels() {
  OwnedImage image;
  image.kernels.assign(kNoKernel, image.add_text("fill"));
  Packet packet;
  packet.serialize(image.view());
  return packet;
}

}  // namespace lockstep::fuzz
