#pragma once

#include <vector>

#include "fuzz/support/target.h"
#include "runtime/packet/packet.h"

namespace lockstep::fuzz {

// Takes its input as choices among the C entry points, on a new device, with bad arguments and
// driver failures among them. Claims that each status, context state and tensor is what the model
// predicts, and that everything then closes and leaves nothing. Any thread may call.
class KernelModeTarget {
 public:
  KernelModeTarget();

  // Adds the outcomes to `tally`, if there is one.
  [[nodiscard]] Complaint examine(Input input, Tally* tally = nullptr) const;

 private:
  std::vector<Packet> images_;
};

}  // namespace lockstep::fuzz
