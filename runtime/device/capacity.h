// How large a slot's regions are, or must be.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "runtime/packet/validate.h"

namespace lockstep {

struct SlotCapacity {
  std::uint64_t packet_bytes = 0;
  std::uint64_t heap_bytes = 0;
  std::uint64_t state_bytes = 0;
  std::uint64_t definition_bytes = 0;

  // Exactly what a packet takes on this chip.
  [[nodiscard]] static SlotCapacity needed_by(const CheckedPacket& packet, const Arch& arch);

  // The least that holds both.
  [[nodiscard]] SlotCapacity covering(const SlotCapacity& other) const {
    return {std::max(packet_bytes, other.packet_bytes), std::max(heap_bytes, other.heap_bytes),
            std::max(state_bytes, other.state_bytes),
            std::max(definition_bytes, other.definition_bytes)};
  }
  // Each region must fit by itself; slack in one is never lent to another.
  [[nodiscard]] bool holds(const SlotCapacity& needed) const { return covering(needed) == *this; }
  // The same, failing with kOutOfMemory and both sets of sizes.
  [[nodiscard]] Status check_holds(const SlotCapacity& needed) const;

  friend bool operator==(const SlotCapacity&, const SlotCapacity&) = default;
};

// What some graphs need of a slot. The sizes hold for one chip and one packet version.
struct Requirements {
  ArchId arch{};
  std::uint32_t packet_version = kPacketVersion;
  SlotCapacity capacity;

  [[nodiscard]] static Requirements of(const CheckedPacket& packet, const Arch& arch) {
    return {.arch = arch.id, .capacity = SlotCapacity::needed_by(packet, arch)};
  }

  friend bool operator==(const Requirements&, const Requirements&) = default;
};

// What one slot needs to run any of these graphs. Fails for none, or for mixed chips or versions.
[[nodiscard]] Result<Requirements> plan_for(std::span<const Requirements> graphs);

}  // namespace lockstep
