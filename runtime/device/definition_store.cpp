#include "runtime/device/definition_store.h"

#include <cstring>

namespace lockstep {

bool DefinitionStore::holds(const Allocation& region, const LinkedImage& definition) const {
  const auto found = offsets_.find(definition.header->id);
  const std::span<const std::byte> bytes = definition.bytes();
  return found != offsets_.end() && fits_within(found->second, bytes.size(), used_) &&
         std::memcmp(region.bytes().data() + found->second, bytes.data(), bytes.size()) == 0;
}

Result<std::uint64_t> DefinitionStore::store(DeviceMemory& memory, const Allocation& region,
                                             std::span<const LinkedImage> definitions) {
  std::uint64_t missing = 0;
  for (const LinkedImage& definition : definitions) {
    if (!holds(region, definition)) missing += definition.bytes().size();
  }
  if (missing == 0) return 0;
  if (!fits_within(used_, missing, region.size())) {
    offsets_.clear();
    used_ = 0;
  }
  const std::uint64_t used_before = used_;
  for (const LinkedImage& definition : definitions) {
    if (holds(region, definition)) continue;
    LOCKSTEP_TRY(memory.copy_in(region.region().base + used_, definition.bytes()));
    offsets_[definition.header->id] = used_;
    used_ += definition.bytes().size();
  }
  return used_ - used_before;
}

}  // namespace lockstep
