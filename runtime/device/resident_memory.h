#pragma once

#include <map>

#include "runtime/device/memory.h"

namespace lockstep {

// The device memory that a user has allocated, and which of its bytes hold a value. Errors leave
// everything as it was.
class ResidentMemory {
 public:
  // The device memory must outlive it.
  explicit ResidentMemory(DeviceMemory& memory) : memory_(memory) {}

  [[nodiscard]] Result<DeviceAddress> allocate(std::uint64_t bytes);
  [[nodiscard]] Status release(DeviceAddress address);

  // Whether the region lies inside one allocation and, if it is to be read, has all been written.
  [[nodiscard]] Status check_usable(Region region, bool for_reading) const;
  void mark_written(Region region);

  [[nodiscard]] Status copy_to(DeviceAddress destination, std::span<const std::byte> source);
  [[nodiscard]] Status copy_from(std::span<std::byte> destination, DeviceAddress source);

 private:
  [[nodiscard]] Status check_owned(Region region) const;
  [[nodiscard]] Status check_written(Region region) const;

  DeviceMemory& memory_;
  std::map<DeviceAddress, Allocation> allocations_;
  // Start to end. No two touch, and none spans allocations, since those never touch either.
  std::map<DeviceAddress, DeviceAddress> written_;
};

}  // namespace lockstep
