// What the targets that drive devices directly have in common.
#pragma once

#include "props/program/program.h"
#include "runtime/build/orchestration.h"
#include "runtime/build/run_args.h"
#include "runtime/device/slot.h"

namespace lockstep::fuzz {

// The value of a step that no input can make fail.
template <class T>
T certain(Result<T> result, std::source_location site = std::source_location::current()) {
  if (!result) abort_on_broken_invariant(to_string(result.error()).c_str(), site);
  return *std::move(result);
}

// "success", or the error.
template <class T>
std::string outcome_text(const Result<T>& result) {
  return result ? "success" : to_string(result.error());
}

[[nodiscard]] KernelTable builtin_kernels();

// The unbound packet, or the builder's refusal.
[[nodiscard]] Result<Packet> packet_of(const RunArgs& args, const Orchestrate& orchestrate,
                                       const KernelTable& kernels);
[[nodiscard]] Result<Packet> packet_of(const props::Program& program, const KernelTable& kernels);

// The regions of a SlotIdentity, and the sizes of a SlotCapacity in the same order.
inline constexpr std::array kSlotRegions{&SlotIdentity::packet, &SlotIdentity::heap,
                                         &SlotIdentity::state, &SlotIdentity::definitions};
inline constexpr std::array kSlotSizes{&SlotCapacity::packet_bytes, &SlotCapacity::heap_bytes,
                                       &SlotCapacity::state_bytes, &SlotCapacity::definition_bytes};
static_assert(sizeof(SlotCapacity) == kSlotSizes.size() * sizeof(std::uint64_t) &&
              kSlotRegions.size() == kSlotSizes.size());

// Live device memory, in place.
[[nodiscard]] std::span<const std::byte> contents_of(Device& device, Region region);
// That of a slot's regions, and then of its registry.
using SlotContents = std::array<std::span<const std::byte>, kSlotRegions.size() + 1>;
[[nodiscard]] SlotContents contents_of(Device& device, const Slot& slot);

using props::same_bytes;

}  // namespace lockstep::fuzz
