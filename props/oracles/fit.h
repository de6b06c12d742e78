// Oracles on a streamed run's rings, for a program that is not refused.
#pragma once

#include "props/oracles/complaint.h"
#include "props/reference/ring_model.h"

namespace lockstep::props {

// A run that succeeded had the room that it needs, used no more than it had and no less than it
// needs, and reports that need.
[[nodiscard]] Complaint check_ring_use(const RingModel& model, const RingSizes& sizes,
                                       const RingUse& use);

// A run that failed for want of room names a ring that is too small, and a size that is truly
// needed. It knows the whole need unless a read of an element kept it from going on.
[[nodiscard]] Complaint check_shortage(const RingModel& model, const RingSizes& sizes,
                                       const RingUse& use, std::string_view message);

// Whether such a message claims to know the whole need.
[[nodiscard]] inline bool names_the_whole_need(std::string_view message) {
  return message.contains("would have been enough");
}

}  // namespace lockstep::props
