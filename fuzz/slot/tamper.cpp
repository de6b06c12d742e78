#include "fuzz/slot/tamper.h"

#include "fuzz/support/devices.h"

namespace lockstep::fuzz {
namespace {

using props::Choices;

// From -32 to 31, modulo 2^64, and half the time from -1 to 1.
std::uint64_t some_distance(Choices& choices) {
  const std::uint64_t bits = choices.below(choices.percent(50) ? 64 : 3);
  return bits % 2 == 0 ? bits / 2 : ~(bits / 2);
}

void tamper_with_region(Region& region, Region other, Choices& choices) {
  const std::uint64_t distance = some_distance(choices);
  switch (choices.below(7)) {
    case 0: region.base = region.base + distance; break;
    case 1: region.bytes += distance; break;
    case 2: region.base = other.base + distance; break;
    // Around the last place where it fits in the other, and the first where it clears it.
    case 3: region.base = other.base + (other.bytes - region.bytes + distance); break;
    case 4: region.base = other.base + (other.bytes + distance); break;
    // Null, or with an end that wraps.
    case 5: region.base = DeviceAddress{distance}; break;
    default: region.bytes = distance - std::to_underlying(region.base); break;
  }
}

void tamper_with_claim(SlotIdentity& claim, const History& history, Choices& choices) {
  const SlotIdentity& other = choices.pick(history.seals);

  switch (choices.below(7)) {
    case 0: claim = other; break;
    case 1: claim.generation = other.generation; break;
    case 2:
      claim.generation = Generation{std::to_underlying(claim.generation) + some_distance(choices)};
      break;
    case 3: claim.arch = ArchId{choices.below(architectures().size() + 2)}; break;
    case 4: claim.device = DeviceId{choices.below(3)}; break;
    case 5: claim = {}; break;
    default: {
      Region& region = claim.*choices.pick(kSlotRegions);
      tamper_with_region(region, choices.pick(history.regions), choices);
    }
  }
}

}  // namespace

void tamper(Launch& launch, const History& history, Choices& choices) {
  if (launch.tensors.empty() || choices.percent(35)) {
    tamper_with_claim(launch.claim, history, choices);
    return;
  }
  Region& region = choices.pick(launch.tensors);
  const Region other =
      choices.percent(40) ? choices.pick(history.regions) : choices.pick(launch.tensors);
  tamper_with_region(region, other, choices);
}

Registry tampered_registry(const SlotModel& slot, const History& history, Choices& choices) {
  Registry registry = slot.registry;
  switch (choices.below(7)) {
    case 0: return {slot.sealed, RegistryState::kReady, registry.attempt_state, registry.attempt};
    case 1: registry.state = RegistryState{choices.below(4)}; break;
    case 2: registry.attempt_state = AttemptState{choices.below(5)}; break;
    // Near the first, or the last.
    case 3: registry.attempt = Attempt{some_distance(choices)}; break;
    case 4: tamper_with_claim(registry.seal.slot, history, choices); break;
    case 5:
      tamper_with_region(registry.seal.registry, choices.pick(history.regions), choices);
      break;
    default: {
      const auto bytes = std::as_writable_bytes(std::span(&registry, 1));
      std::byte& byte = choices.pick(bytes);
      byte ^= std::byte{1} << choices.below(8);
    }
  }
  if (choices.percent(50)) registry.seal.checksum = registry.seal.expected_checksum();
  return registry;
}

}  // namespace lockstep::fuzz
