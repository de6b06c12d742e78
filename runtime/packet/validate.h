#pragma once

#include <span>

#include "runtime/base/error.h"
#include "runtime/packet/linkage.h"
#include "runtime/packet/packet.h"

namespace lockstep {

// A packet that has passed every check that does not depend on where it is bound: it is acyclic,
// each of its views lies inside its buffer, each call fits its Definition, and each task fits its
// kernels, as far as they are registered. It borrows the packet, which may be bound afterwards but
// not otherwise changed.
class CheckedPacket {
 public:
  // Checks every record of untrusted bytes, in time about linear in their size. The error is
  // kInvalidPacket and names the first broken rule and its record.
  [[nodiscard]] static Result<CheckedPacket> check(const Packet& packet,
                                                   const KernelTable& kernels);

  // What is left to check on a particular device: its kernels, and its width for sync_start.
  [[nodiscard]] Status check_kernels_are_registered() const;
  [[nodiscard]] Status check_fits(const Arch& arch) const;

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }
  [[nodiscard]] const PacketView& view() const { return view_; }
  [[nodiscard]] const Linkage& linkage() const { return linkage_; }
  [[nodiscard]] const Census& census() const { return linkage_.root().census; }

 private:
  CheckedPacket(std::span<const std::byte> bytes, const PacketView& view)
      : bytes_(bytes), view_(view) {}

  std::span<const std::byte> bytes_;
  PacketView view_;
  Linkage linkage_;
};

// The same checks for Definitions that are in no packet, callees first. The last is the root of the
// linkage, which must be empty and then borrows them.
[[nodiscard]] Status link_definitions(std::span<const DefinitionView> definitions,
                                      const KernelTable& kernels, Linkage& linkage);

}  // namespace lockstep
