#pragma once

#include "fuzz/slot/model.h"
#include "props/generate/choices.h"

namespace lockstep::fuzz {

// Everything that has been handed out so far, on any device, whether or not it still lives.
struct History {
  std::vector<SlotIdentity> seals;
  std::vector<Region> regions;
};

// Changes one claim of a launch, mostly to a near miss. The result may still be admissible: that is
// for the model to say. `history` must hold a seal and a region.
void tamper(Launch& launch, const History& history, props::Choices& choices);

// Changes any one field of a slot's registry, with or without repairing the seal's checksum, or
// undoes the damage to its seal and state. The same holds of `history`.
[[nodiscard]] Registry tampered_registry(const SlotModel& slot, const History& history,
                                         props::Choices& choices);

}  // namespace lockstep::fuzz
