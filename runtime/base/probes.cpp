#include "runtime/base/probes.h"

namespace lockstep {

std::string_view name_of(Probe probe) {
  switch (probe) {
    case Probe::kClaimLostRace: return "claim-lost-race";
    case Probe::kPendingSlotUsed: return "pending-slot-used";
    case Probe::kPendingOvertook: return "pending-overtook";
    case Probe::kWorkHeldBack: return "work-held-back";
    case Probe::kGroupWaitedForCores: return "group-waited-for-cores";
    case Probe::kGroupSpannedSchedulers: return "group-spanned-schedulers";
    case Probe::kReadyQueueOverflowed: return "ready-queue-overflowed";
    case Probe::kMailboxFull: return "mailbox-full";
    case Probe::kBarrierReleasedByFailure: return "barrier-released-by-failure";
    case Probe::kCallReadyBeforeExpanded: return "call-ready-before-expanded";
    case Probe::kEmptyGraph: return "empty-graph";
    case Probe::kEarlyDispatchStarted: return "early-dispatch-started";
    case Probe::kEarlyOfferWithdrawn: return "early-offer-withdrawn";
    case Probe::kEarlyCoreGivenBack: return "early-core-given-back";
    case Probe::kWaitedForSlot: return "waited-for-slot";
    case Probe::kWaitedForHeap: return "waited-for-heap";
    case Probe::kWaitedForDependencies: return "waited-for-dependencies";
    case Probe::kWaitedForElement: return "waited-for-element";
    case Probe::kWatermarkAskedFor: return "watermark-asked-for";
    case Probe::kProducerGoneWhenMet: return "producer-gone-when-met";
    case Probe::kRingWrapped: return "ring-wrapped";
    case Probe::kRingGrew: return "ring-grew";
    case Probe::kRingExhausted: return "ring-exhausted";
    case Probe::kJoinFlattened: return "join-flattened";
    case Probe::kHistoryForgotten: return "history-forgotten";
    case Probe::kUnfinishedTaskKept: return "unfinished-task-kept";
    case Probe::kCount: break;
  }
  return "";
}

}  // namespace lockstep
