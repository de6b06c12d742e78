#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <span>

#include "arch/arch.h"
#include "runtime/base/error.h"
#include "runtime/base/faults.h"
#include "runtime/packet/format.h"

namespace lockstep {

class DeviceMemory;

// Only tensor memory can be bound to a launch.
enum class MemoryUse : std::uint8_t { kTensor, kSlot };

// Owns one block of device memory, and must not outlive that memory. An empty one has no block.
class Allocation {
 public:
  Allocation() = default;
  Allocation(Allocation&& other) noexcept { swap(other); }
  Allocation& operator=(Allocation other) noexcept {
    swap(other);
    return *this;
  }
  ~Allocation();

  [[nodiscard]] Region region() const { return region_; }
  [[nodiscard]] std::uint64_t size() const { return region_.bytes; }
  // As the cores see them.
  [[nodiscard]] std::span<std::byte> bytes() const { return {data_, region_.bytes}; }

 private:
  friend class DeviceMemory;
  void swap(Allocation& other) noexcept;

  DeviceMemory* memory_ = nullptr;
  Region region_{};
  std::byte* data_ = nullptr;
};

// A device's global memory. Its addresses are its own: they follow from its id, are never
// reused, and reach host memory only through a bounds check. Use it from one thread at a time.
class DeviceMemory {
 public:
  // `faults` must outlive it.
  DeviceMemory(const Arch& arch, std::uint64_t capacity, const FaultSource& faults, DeviceId device)
      : arch_(arch),
        faults_(faults),
        capacity_(capacity),
        next_address_{std::uint64_t{std::to_underlying(device)} % (1U << 22) << 40 |
                      std::uint64_t{1} << 32} {}
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory() = default;

  // The contents are undefined. Fails with kOutOfMemory, changing nothing.
  [[nodiscard]] Result<Allocation> allocate(std::uint64_t bytes, MemoryUse use);
  [[nodiscard]] std::uint64_t bytes_in_use() const { return in_use_; }
  // While one is set, an allocation that does not fit first calls it, to free what is only kept.
  void on_shortage(std::function<void()> make_room) { make_room_ = std::move(make_room); }

  // Null unless the region lies inside one live block of tensor memory.
  [[nodiscard]] std::byte* find_tensor(Region region);

  // DMA. Each fails, copying nothing, unless the range lies inside one live block.
  [[nodiscard]] Status copy_in(DeviceAddress destination, std::span<const std::byte> source);
  [[nodiscard]] Status copy_out(std::span<std::byte> destination, DeviceAddress source);
  // The part of copy_out() that can fail, so that several copies can be all or none.
  [[nodiscard]] Result<std::span<const std::byte>> fetch(Region source);

  // Where AICPUs do not see DMA, reading a block that it has written since the last invalidation is
  // a device fault, since hardware would give stale bytes.
  [[nodiscard]] Result<std::span<const std::byte>> read_on_aicpu(Region region);
  void invalidate_aicpu_cache(Region region);

 private:
  friend class Allocation;

  struct FreeStorage {
    void operator()(std::byte* storage) const;
  };
  struct Block {
    std::unique_ptr<std::byte, FreeStorage> storage;
    std::uint64_t bytes;
    MemoryUse use;
    bool aicpu_cache_is_stale = false;
  };
  struct Place {
    Block* block;
    std::byte* data;
  };

  [[nodiscard]] Place find(Region region);
  [[nodiscard]] Result<Place> find_or_fail(Region region);
  void release(Region region);

  const Arch& arch_;
  const FaultSource& faults_;
  std::uint64_t capacity_;
  std::uint64_t in_use_ = 0;
  DeviceAddress next_address_;
  std::map<DeviceAddress, Block> blocks_;
  std::function<void()> make_room_;
};

// Fills `bytes` from the seed.
void poison(std::span<std::byte> bytes, std::uint64_t seed);

}  // namespace lockstep
