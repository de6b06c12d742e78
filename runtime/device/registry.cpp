#include "runtime/device/registry.h"

#include <cstring>

#include "runtime/base/checksum.h"

namespace lockstep {

Seal Seal::of(const SlotIdentity& slot, Region registry) {
  Seal seal{.magic = {'L', 'S', '-', 'S', 'E', 'A', 'L', '\0'},
            .version = 1,
            .slot = slot,
            .registry = registry};
  seal.checksum = seal.expected_checksum();
  return seal;
}

std::uint64_t Seal::expected_checksum() const {
  return lockstep::checksum(bytes_of(*this).subspan(offsetof(Seal, version)));
}

Status Registry::check(const Seal& sealed) const {
  const auto refuse = [](const char* why) { return fail(ErrorCode::kInvalidState, why); };
  if (std::memcmp(&seal, &sealed, sizeof(Seal)) != 0) {
    return refuse(seal.checksum == seal.expected_checksum()
                      ? "the slot's registry holds another seal"
                      : "the slot's seal is damaged");
  }
  if (state == RegistryState::kPoisoned)
    return refuse("the slot is poisoned by an earlier failure");
  if (state != RegistryState::kReady || attempt_state > AttemptState::kFailed) {
    return refuse("the slot's registry is damaged");
  }
  return {};
}

Status check_claim(const SlotIdentity& claimed, const SlotIdentity& sealed) {
  if (claimed == sealed) return {};
  const auto refuse = [](const char* why) { return fail(ErrorCode::kInvalidPacket, why); };
  if (claimed.generation == Generation{}) return refuse("the packet is not bound to a slot");
  if (claimed.arch != sealed.arch) return refuse("the packet is bound to another architecture");
  if (claimed.device != sealed.device) return refuse("the packet is bound to another device");
  if (claimed.generation != sealed.generation) {
    return refuse("the packet is bound to another generation of slot");
  }
  return refuse("the packet's regions are not the sealed ones");
}

}  // namespace lockstep
