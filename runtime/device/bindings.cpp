#include "runtime/device/bindings.h"

#include <fmt/core.h>

#include <algorithm>

namespace lockstep {

std::optional<AliasFinder::Pair> AliasFinder::find() {
  std::ranges::sort(ranges_, {},
                    [](const Range& range) { return std::pair(range.start, range.index); });
  // Of the ranges so far, and of the written ones, those that reach furthest.
  Range furthest{};
  Range furthest_written{};
  for (const Range& range : ranges_) {
    const Range& rival = range.written ? furthest : furthest_written;
    if (range.start < rival.end) return Pair{rival.index, range.index};
    if (range.end > furthest.end) furthest = range;
    if (range.written) furthest_written = range;
  }
  return std::nullopt;
}

Status check_bindings(const Image& image, std::span<const Region> bindings, DeviceMemory& memory,
                      AliasFinder& aliases) {
  aliases.clear();
  for (std::uint32_t index = 0; index < bindings.size(); ++index) {
    const BufferRecord& buffer = image.buffers[index];
    const Region region = bindings[index];
    const auto address = static_cast<std::uint64_t>(region.base);
    const auto refuse = [&](std::string_view why) {
      return fail(
          ErrorCode::kInvalidArgument,
          fmt::format("{} takes {} bytes, and the {} bound to it at {:#x} {}",
                      image.buffer_name(index), buffer.bytes(), region.bytes, address, why));
    };
    if (region.bytes != buffer.bytes()) return refuse("are not that many");
    if (address % element_bytes(buffer.dtype) != 0) return refuse("are misaligned for its dtype");
    if (memory.find_tensor(region) == nullptr) return refuse("are not inside one live allocation");
    aliases.add(index, address, region.bytes, is_returned(buffer.direction));
  }
  if (const auto pair = aliases.find()) {
    return fail(
        ErrorCode::kInvalidArgument,
        fmt::format("{} and {} share device memory that the run may write; pass it once, as "
                    "INOUT, and take views of it",
                    image.buffer_name(pair->first), image.buffer_name(pair->second)));
  }
  return {};
}

}  // namespace lockstep
