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

// Appends live device memory to `bytes`.
void append_contents(props::Bytes& bytes, Device& device, Region region);
void append_contents(props::Bytes& bytes, Device& device, const Slot& slot);

// One memcmp: comparing vectors of std::byte goes byte by byte, and a fuzz build traces each step.
[[nodiscard]] bool same_bytes(std::span<const std::byte> left, std::span<const std::byte> right);

}  // namespace lockstep::fuzz
