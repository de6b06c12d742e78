#include "runtime/device/capacity.h"

#include <fmt/core.h>

#include "runtime/schedule/run_state.h"

namespace lockstep {

SlotCapacity SlotCapacity::needed_by(const CheckedPacket& packet, const Arch& /*arch*/) {
  const Image& image = packet.view().image;
  return {packet.bytes().size() - image.definitions.size(), image.heap_bytes,
          state_bytes_for(packet.census()), image.definitions.size()};
}

Status SlotCapacity::check_holds(const SlotCapacity& needed) const {
  if (holds(needed)) return {};
  return fail(
      ErrorCode::kOutOfMemory,
      fmt::format("the packet needs {}, {}, {} and {} bytes for itself, its heap, its state and "
                  "its Definitions; the slot has {}, {}, {} and {}",
                  needed.packet_bytes, needed.heap_bytes, needed.state_bytes,
                  needed.definition_bytes, packet_bytes, heap_bytes, state_bytes,
                  definition_bytes));
}

Result<Requirements> plan_for(std::span<const Requirements> graphs) {
  if (graphs.empty()) return fail(ErrorCode::kInvalidArgument, "a plan needs at least one graph");
  Requirements plan = graphs.front();
  for (const Requirements& graph : graphs) {
    if (graph.arch != plan.arch || graph.packet_version != plan.packet_version) {
      return fail(ErrorCode::kInvalidArgument,
                  "a plan's graphs must be for one chip and packet version");
    }
    plan.capacity = plan.capacity.covering(graph.capacity);
  }
  return plan;
}

}  // namespace lockstep
