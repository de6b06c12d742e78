#include "runtime/worker/resident_memory.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/base/memory.h"

namespace lockstep {
namespace {

std::uint64_t value_of(DeviceAddress address) { return static_cast<std::uint64_t>(address); }

}  // namespace

Result<DeviceAddress> ResidentMemory::allocate(std::uint64_t bytes) {
  Result<Allocation> allocation = memory_.allocate(bytes, MemoryUse::kTensor);
  LOCKSTEP_TRY(allocation);
  const DeviceAddress address = allocation->region().base;
  allocations_.emplace(address, std::move(*allocation));
  return address;
}

Status ResidentMemory::release(DeviceAddress address) {
  const auto found = allocations_.find(address);
  if (found == allocations_.end()) {
    return fail(ErrorCode::kInvalidArgument,
                fmt::format("{:#x} is not the start of a live allocation", value_of(address)));
  }
  written_.erase(written_.lower_bound(address),
                 written_.lower_bound(address + found->second.size()));
  allocations_.erase(found);
  return {};
}

Status ResidentMemory::check_owned(Region region) const {
  if (const auto after = allocations_.upper_bound(region.base); after != allocations_.begin()) {
    const auto& [base, allocation] = *std::prev(after);
    if (fits_within(value_of(region.base) - value_of(base), region.bytes, allocation.size()))
      return {};
  }
  return fail(ErrorCode::kInvalidArgument,
              fmt::format("the {} bytes at {:#x} are not inside one allocation of this worker",
                          region.bytes, value_of(region.base)));
}

Status ResidentMemory::check_written(Region region) const {
  DeviceAddress written_to = region.base;
  if (const auto after = written_.upper_bound(region.base); after != written_.begin()) {
    written_to = std::max(written_to, std::prev(after)->second);
  }
  if (written_to >= region.base + region.bytes) return {};
  return fail(ErrorCode::kUninitializedRead,
              fmt::format("nothing has written byte {} of its device memory; fill it first, with "
                          "copy_to() or as a run's OUT tensor",
                          value_of(written_to) - value_of(region.base)));
}

void ResidentMemory::mark_written(Region region) {
  if (region.bytes == 0) return;
  DeviceAddress start = region.base;
  DeviceAddress end = region.base + region.bytes;
  auto after = written_.upper_bound(end);
  while (after != written_.begin() && std::prev(after)->second >= start) {
    start = std::min(start, std::prev(after)->first);
    end = std::max(end, std::prev(after)->second);
    if (start == std::prev(after)->first && end == std::prev(after)->second) return;
    written_.erase(std::prev(after));
  }
  written_.emplace(start, end);
}

}  // namespace lockstep
