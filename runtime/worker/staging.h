#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runtime/build/run_args.h"
#include "runtime/device/bindings.h"
#include "runtime/device/resident_memory.h"

namespace lockstep {

// Puts a run's tensors on the device and brings its results back. Each host tensor gets its own
// copy, in an arena that is kept between runs and only grows.
class Staging {
 public:
  // Both must outlive it.
  Staging(DeviceMemory& memory, ResidentMemory& resident) : memory_(memory), resident_(resident) {}

  // Does some of the next stage()'s copying, for the same tensors and image: those that `is_final`
  // accepts, if the arena has room already. It touches nothing of the device but its own arena, so
  // another thread may be running something else.
  void copy_ahead(std::span<const RunTensor> tensors, const Image& image,
                  const std::function<bool(const RunTensor&)>& is_final);
  // For when that stage() will not come.
  void forget_copies() { copied_ahead_.clear(); }

  // Checks the tensors against the image's, and copies in those that are staged. OUT tensors are
  // left as they are found, or poisoned. Changes neither host tensors nor resident ones.
  [[nodiscard]] Status stage(std::span<const RunTensor> tensors, const Image& image,
                             std::optional<std::uint64_t> poison_seed);
  // Where stage() put each tensor.
  [[nodiscard]] std::span<const Region> regions() const { return regions_; }

  // After a successful run of the staged tensors. A failure changes no host tensor.
  [[nodiscard]] Status copy_back(std::span<const RunTensor> tensors);

  // Gives the arena back to the device.
  void release() {
    arena_ = Allocation();
    forget_copies();
  }

 private:
  [[nodiscard]] Status check(const RunTensor& tensor, const BufferRecord& buffer) const;

  DeviceMemory& memory_;
  ResidentMemory& resident_;
  Allocation arena_;
  // By tensor, or empty.
  std::vector<bool> copied_ahead_;
  std::vector<Region> regions_;
  std::vector<std::span<const std::byte>> results_;
  AliasFinder aliases_;
};

}  // namespace lockstep
