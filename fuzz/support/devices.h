// What the targets that drive devices directly have in common.
#pragma once

#include "props/program/program.h"
#include "runtime/build/orchestration.h"
#include "runtime/build/run_args.h"
#include "runtime/device/slot.h"

namespace lockstep::fuzz {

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
