// Named rare paths, so that the harness can tell which it has never reached.
#pragma once

#include <bitset>
#include <cstdint>
#include <string_view>

namespace lockstep {

enum class Probe : std::uint8_t {
  kClaimLostRace,
  kPendingSlotUsed,
  kPendingOvertook,
  kWorkHeldBack,
  kGroupWaitedForCores,
  kGroupSpannedSchedulers,
  kReadyQueueOverflowed,
  kMailboxFull,
  kBarrierReleasedByFailure,
  kCallReadyBeforeExpanded,
  kEmptyGraph,
  kEarlyDispatchStarted,
  kEarlyOfferWithdrawn,
  kEarlyCoreGivenBack,
  kWaitedForSlot,
  kWaitedForHeap,
  kWaitedForDependencies,
  kWaitedForElement,
  kWatermarkAskedFor,
  kProducerGoneWhenMet,
  kRingWrapped,
  kRingGrew,
  kRingExhausted,
  kJoinFlattened,
  kHistoryForgotten,
  kUnfinishedTaskKept,
  kCount,
};

using Probes = std::bitset<static_cast<std::size_t>(Probe::kCount)>;

// For example "mailbox-full".
[[nodiscard]] std::string_view name_of(Probe probe);

}  // namespace lockstep
