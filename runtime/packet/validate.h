#pragma once

#include <array>
#include <span>

#include "runtime/base/error.h"
#include "runtime/base/small_vector.h"
#include "runtime/kernel/table.h"
#include "runtime/packet/packet.h"
#include "runtime/packet/task_shape.h"

namespace lockstep {

// What running an image takes, counted from its records and never from its claims.
struct Census {
  std::uint32_t buffers = 0;
  // Joins included.
  std::uint32_t tasks = 0;
  std::array<std::uint32_t, kTaskShapes> tasks_by_shape{};
};

// One entry per kernel of an image, borrowed from a KernelTable. Null for a name it lacks.
using LinkedKernels = std::span<const KernelSpec* const>;

// A packet that has passed every check that does not depend on where it is bound: it is acyclic,
// each of its views lies inside its buffer, and each task fits its kernels, as far as they are
// registered. It borrows the packet, which may be bound afterwards but not otherwise changed.
class CheckedPacket {
 public:
  // Checks every record of untrusted bytes, in time linear in their size. The error is
  // kInvalidPacket and names the first broken rule and its record.
  [[nodiscard]] static Result<CheckedPacket> check(const Packet& packet,
                                                   const KernelTable& kernels);

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }
  [[nodiscard]] const PacketView& view() const { return view_; }
  [[nodiscard]] const Census& census() const { return census_; }
  [[nodiscard]] LinkedKernels kernels() const { return kernels_.values(); }

 private:
  CheckedPacket() = default;

  std::span<const std::byte> bytes_;
  PacketView view_{};
  Census census_;
  SmallVector<const KernelSpec*, 64> kernels_;
};

}  // namespace lockstep
