// What the targets that drive devices directly have in common.
#pragma once

#include "props/program/program.h"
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

// The unbound packet of a program, or the builder's refusal.
[[nodiscard]] Result<Packet> packet_of(const props::Program& program, const KernelTable& kernels);

// All of a slot's memory: its packet region, then its heap and its state.
[[nodiscard]] props::Bytes contents_of(Device& device, const Slot& slot);

// One memcmp: comparing vectors of std::byte goes byte by byte, and a fuzz build traces each step.
[[nodiscard]] bool same_bytes(std::span<const std::byte> left, std::span<const std::byte> right);

}  // namespace lockstep::fuzz
