// A slot's record of itself in device memory: its seal, and where its current execution stands.
#pragma once

#include <array>
#include <cstddef>

#include "runtime/device/memory.h"

namespace lockstep {

// Made from the slot's own allocations and from nothing that a packet says.
struct Seal {
  std::array<char, 8> magic;
  // Of all that follows.
  std::uint64_t checksum;
  std::uint32_t version;
  std::uint32_t reserved;
  SlotIdentity slot;
  Region registry;

  [[nodiscard]] static Seal of(const SlotIdentity& slot, Region registry);
  [[nodiscard]] std::uint64_t expected_checksum() const;
};

// Numbers a slot's restores from 1. It never wraps.
enum class Attempt : std::uint64_t {};

enum class RegistryState : std::uint32_t { kReady = 1, kPoisoned };

// An execution goes Idle, Restored, then Succeeded or Failed, and is retired back to Idle.
enum class AttemptState : std::uint32_t { kIdle, kRestored, kSucceeded, kFailed };

struct Registry {
  Seal seal;
  RegistryState state;
  AttemptState attempt_state;
  Attempt attempt;

  // Whether it is Ready, intact and the one that `sealed` was written to. kInvalidState otherwise.
  [[nodiscard]] Status check(const Seal& sealed) const;
};

static_assert(kIsPinned<Seal, 120> && offsetof(Seal, checksum) == 8 &&
              offsetof(Seal, version) == 16 && offsetof(Seal, slot) == 24 &&
              offsetof(Seal, registry) == 104);
static_assert(kIsPinned<Registry, 136> && offsetof(Registry, state) == 120 &&
              offsetof(Registry, attempt_state) == 124 && offsetof(Registry, attempt) == 128);

// Whether a packet's claim is the sealed identity. kInvalidPacket names the first difference.
[[nodiscard]] Status check_claim(const SlotIdentity& claimed, const SlotIdentity& sealed);

}  // namespace lockstep
