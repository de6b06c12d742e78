#pragma once

#include <map>
#include <span>

#include "runtime/device/memory.h"
#include "runtime/packet/linkage.h"

namespace lockstep {

// What a slot's region for Definitions holds. Each is uploaded once, and stays until the region is
// needed for others.
class DefinitionStore {
 public:
  // Makes all of these present; together they must fit the region. Returns the bytes copied. An id
  // is only a claim, so a stored Definition serves only if its bytes are the same.
  [[nodiscard]] Result<std::uint64_t> store(DeviceMemory& memory, const Allocation& region,
                                            std::span<const LinkedImage> definitions);

  // For one passed to the latest store().
  [[nodiscard]] std::uint64_t offset_of(DefinitionId id) const { return offsets_.at(id); }

 private:
  [[nodiscard]] bool holds(const Allocation& region, const LinkedImage& definition) const;

  std::uint64_t used_ = 0;
  std::map<DefinitionId, std::uint64_t> offsets_;
};

}  // namespace lockstep
