// What a device must do, in terms plain enough to check by eye. It shares no code with admission.
#pragma once

#include <map>
#include <optional>

#include "fuzz/slot/samples.h"
#include "runtime/device/slot.h"

namespace lockstep::fuzz {

// A packet as it is offered to a slot.
struct Launch {
  const Sample* sample;
  SlotIdentity claim;
  std::vector<Region> tensors;
};

struct SlotModel {
  SlotIdentity seal;
  std::optional<Launch> loaded;
};

// The code that an operation must fail with. Empty if it must succeed.
using Prediction = std::optional<ErrorCode>;

// The live tensor memory of one device, and what each byte of it must hold.
class MemoryModel {
 public:
  void add(DeviceAddress base, std::span<const std::byte> bytes);
  void remove(DeviceAddress base);
  // Empty unless all of the region is in one live allocation.
  [[nodiscard]] std::optional<std::span<std::byte>> find(Region region);

  [[nodiscard]] Prediction predict_load(const Launch& launch, const SlotCapacity& needed,
                                        const SlotModel& slot);
  [[nodiscard]] Prediction predict_execute(const SlotModel& slot);
  // Applies the interpreter's result for a launch that is admissible, and returns its task count.
  std::uint64_t execute(const Launch& launch);

 private:
  [[nodiscard]] Prediction predict_tensors(const Launch& launch);

  std::map<std::uint64_t, props::Bytes> allocations_;
};

}  // namespace lockstep::fuzz
