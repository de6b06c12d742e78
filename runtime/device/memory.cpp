#include "runtime/device/memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>

#include "runtime/base/checksum.h"
#include "runtime/base/memory.h"
#include "runtime/base/random.h"

namespace lockstep {
namespace {

constexpr std::align_val_t kStorageAlignment{kCacheLine};
// Blocks are this far apart, so that an address just past one is in no other.
constexpr std::uint64_t kAddressGap = 1024;

}  // namespace

Allocation::~Allocation() {
  if (memory_ != nullptr) memory_->release(region_);
}

void Allocation::swap(Allocation& other) noexcept {
  std::swap(memory_, other.memory_);
  std::swap(region_, other.region_);
  std::swap(data_, other.data_);
}

void DeviceMemory::FreeStorage::operator()(std::byte* storage) const {
  ::operator delete(storage, kStorageAlignment);
}

Result<Allocation> DeviceMemory::allocate(std::uint64_t bytes, MemoryUse use) {
  LOCKSTEP_TRY(attempt(faults_, DriverCall::kAllocate));
  if (make_room_ && !fits_within(in_use_, bytes, capacity_)) make_room_();
  if (!fits_within(in_use_, bytes, capacity_)) {
    return fail(ErrorCode::kOutOfMemory,
                fmt::format("the device has {} of its {} bytes free, and {} are needed",
                            capacity_ - in_use_, capacity_, bytes));
  }
  Block block{{static_cast<std::byte*>(::operator new(bytes, kStorageAlignment, std::nothrow)), {}},
              bytes,
              use};
  if (block.storage == nullptr) {
    return fail(ErrorCode::kOutOfMemory,
                fmt::format("the host cannot back {} bytes of device memory", bytes));
  }
  Allocation allocation;
  allocation.region_ = {next_address_, bytes};
  allocation.data_ = block.storage.get();
  blocks_.emplace(next_address_, std::move(block));
  allocation.memory_ = this;
  next_address_ = next_address_ + align_up(bytes + kAddressGap, kAddressGap);
  in_use_ += bytes;
  return allocation;
}

void DeviceMemory::release(Region region) {
  blocks_.erase(region.base);
  in_use_ -= region.bytes;
}

DeviceMemory::Place DeviceMemory::find(Region region) {
  const auto after = blocks_.upper_bound(region.base);
  if (after == blocks_.begin()) return {};
  auto& [base, block] = *std::prev(after);
  const auto offset = static_cast<std::uint64_t>(region.base) - static_cast<std::uint64_t>(base);
  if (!fits_within(offset, region.bytes, block.bytes)) return {};
  return {&block, block.storage.get() + offset};
}

Result<DeviceMemory::Place> DeviceMemory::find_or_fail(Region region) {
  const Place place = find(region);
  if (place.block != nullptr) return place;
  return fail(ErrorCode::kInvalidArgument,
              fmt::format("the {} bytes at device address {:#x} are not inside one live allocation",
                          region.bytes, static_cast<std::uint64_t>(region.base)));
}

std::byte* DeviceMemory::find_tensor(Region region) {
  const Place place = find(region);
  return place.block != nullptr && place.block->use == MemoryUse::kTensor ? place.data : nullptr;
}

Status DeviceMemory::copy_in(DeviceAddress destination, std::span<const std::byte> source) {
  Result<Place> place = find_or_fail({destination, source.size()});
  LOCKSTEP_TRY(place);
  LOCKSTEP_TRY(attempt(faults_, DriverCall::kCopy));
  copy_bytes(place->data, source);
  place->block->aicpu_cache_is_stale = !arch_.aicpu_sees_dma;
  return {};
}

Result<std::span<const std::byte>> DeviceMemory::fetch(Region source) {
  Result<Place> place = find_or_fail(source);
  LOCKSTEP_TRY(place);
  LOCKSTEP_TRY(attempt(faults_, DriverCall::kCopy));
  return std::span<const std::byte>(place->data, source.bytes);
}

Status DeviceMemory::copy_out(std::span<std::byte> destination, DeviceAddress source) {
  Result<std::span<const std::byte>> bytes = fetch({source, destination.size()});
  LOCKSTEP_TRY(bytes);
  copy_bytes(destination.data(), *bytes);
  return {};
}

Result<std::span<const std::byte>> DeviceMemory::read_on_aicpu(Region region) {
  Result<Place> place = find_or_fail(region);
  LOCKSTEP_TRY(place);
  if (place->block->aicpu_cache_is_stale) {
    return fail(ErrorCode::kDeviceFault, "an AICPU read DMA data without invalidating its cache");
  }
  return std::span<const std::byte>(place->data, region.bytes);
}

void DeviceMemory::invalidate_aicpu_cache(Region region) {
  if (Block* block = find(region).block) block->aicpu_cache_is_stale = false;
}

void poison(std::span<std::byte> bytes, std::uint64_t seed) {
  Random random(seed);
  for (; bytes.size() >= sizeof(seed); bytes = bytes.subspan(sizeof(seed))) {
    copy_bytes(bytes.data(), bytes_of(random.next()));
  }
  copy_bytes(bytes.data(), bytes_of(random.next()).first(bytes.size()));
}

}  // namespace lockstep
