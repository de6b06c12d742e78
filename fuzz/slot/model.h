// What a device must do, in terms plain enough to check by eye. It shares no code with admission.
#pragma once

#include <optional>

#include "fuzz/slot/samples.h"
#include "runtime/device/slot.h"

namespace lockstep::fuzz {

// A packet as it is offered to a slot.
struct Launch {
  Sample* sample;
  SlotIdentity claim;
  std::vector<Region> tensors;
};

// The code that an operation must fail with. Empty if it must succeed.
using Prediction = std::optional<ErrorCode>;

struct SlotModel {
  // What was written when it was sealed, and what its registry must hold now.
  Seal sealed;
  Registry registry;
  std::optional<Launch> loaded;
  // From a restore until that attempt has run or is retired.
  bool holds_device = false;
  // DMA has written these, and the AICPUs have not seen it.
  bool registry_is_stale = false;
  bool contents_are_stale = false;

  [[nodiscard]] Prediction predict_registry() const;
  [[nodiscard]] Prediction predict_idle() const;
  [[nodiscard]] Prediction predict_run(Attempt attempt) const;
  [[nodiscard]] Prediction predict_retire(Attempt attempt, Retirement outcome) const;

  // Each is for a step that is not refused.
  Attempt restore();
  void run(bool succeeded);
  void retire(Retirement outcome);
};

// The live tensor memory of one device, and what each byte of it must hold.
class MemoryModel {
 public:
  void add(DeviceAddress base, std::span<const std::byte> bytes);
  void remove(DeviceAddress base);
  // Whether these, in the order added, are the live ones and hold what they must.
  [[nodiscard]] bool agrees_with(std::span<const Allocation> tensors) const;
  // Empty unless all of the region is in one live allocation.
  [[nodiscard]] std::optional<std::span<std::byte>> find(Region region);

  [[nodiscard]] Prediction predict_load(const Launch& launch, const SlotCapacity& needed,
                                        const SlotModel& slot);
  [[nodiscard]] Prediction predict_restore(const SlotModel& slot, bool device_is_held);
  [[nodiscard]] Prediction predict_tensors(const Launch& launch);
  // Applies the interpreter's result for a launch that is admissible, and returns its task count.
  std::uint64_t execute(const Launch& launch);

 private:
  // Each one's address and bytes, in the order added.
  std::vector<std::pair<std::uint64_t, props::Bytes>> allocations_;
};

}  // namespace lockstep::fuzz
