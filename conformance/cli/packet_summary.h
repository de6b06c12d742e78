// What `lockstep inspect` says of a valid packet.
#pragma once

#include <span>
#include <string>

#include "runtime/packet/validate.h"

namespace lockstep::conformance {

struct SummaryOptions {
  // Those whose slot needs are given.
  std::span<const Arch* const> chips;
  // Of the packet, and of each Definition.
  std::uint32_t tasks_shown;
};

[[nodiscard]] std::string summary_text(const CheckedPacket& packet, const SummaryOptions& options);
[[nodiscard]] std::string summary_json(const CheckedPacket& packet, const SummaryOptions& options);

}  // namespace lockstep::conformance
