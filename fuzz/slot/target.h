#pragma once

#include "fuzz/slot/checked_device.h"

namespace lockstep::fuzz {

// Takes its input as choices among operations on new devices of each chip: reserve, seal, allocate,
// bind, tamper, load, restore, run, retire, poison, free and close, with damaged registries and
// driver failures among them. Claims that each succeeds or is refused as the model predicts, and
// leaves the bytes that it predicts. Use it from one thread at a time.
class SlotTarget {
 public:
  // Adds the outcomes to `tally`, if there is one.
  [[nodiscard]] Complaint examine(Input input, Tally* tally = nullptr);

 private:
  KernelTable kernels_ = builtin_kernels();
  std::vector<Sample> samples_ = make_samples(kernels_);
  Snapshot scratch_;
};

}  // namespace lockstep::fuzz
