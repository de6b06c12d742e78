#include "runtime/device/resident_memory.h"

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
  return fail(
      ErrorCode::kInvalidArgument,
      fmt::format("the {} bytes at {:#x} are not inside one allocation of this worker's device",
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
  // The one step that can throw comes first, so that nothing is forgotten.
  auto range = written_.upper_bound(region.base);
  if (range == written_.begin() || std::prev(range)->second < region.base) {
    range = written_.emplace_hint(range, region.base, region.base);
  } else {
    --range;
  }
  range->second = std::max(range->second, region.base + region.bytes);
  for (auto next = std::next(range); next != written_.end() && next->first <= range->second;) {
    range->second = std::max(range->second, next->second);
    next = written_.erase(next);
  }
}

Status ResidentMemory::check_usable(Region region, bool for_reading) const {
  LOCKSTEP_TRY(check_owned(region));
  return for_reading ? check_written(region) : Status();
}

Status ResidentMemory::copy_to(DeviceAddress destination, std::span<const std::byte> source) {
  const Region region{destination, source.size()};
  LOCKSTEP_TRY(check_owned(region));
  LOCKSTEP_TRY(memory_.copy_in(destination, source));
  mark_written(region);
  return {};
}

Status ResidentMemory::copy_from(std::span<std::byte> destination, DeviceAddress source) {
  LOCKSTEP_TRY(check_usable({source, destination.size()}, true));
  return memory_.copy_out(destination, source);
}

}  // namespace lockstep
