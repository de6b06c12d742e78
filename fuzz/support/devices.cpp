#include "fuzz/support/devices.h"

#include <cstring>

#include "props/run/host_tensors.h"
#include "props/run/lowered_program.h"
#include "runtime/build/builder.h"
#include "runtime/kernel/builtins.h"

namespace lockstep::fuzz {

KernelTable builtin_kernels() {
  KernelTable kernels;
  certain(register_builtins(kernels));
  return kernels;
}

Result<Packet> packet_of(const props::Program& program, const KernelTable& kernels) {
  props::LoweredProgram lowered(program, kernels);
  Builder builder(*architectures().front(), kernels);
  Result<const HostBuild*> build =
      builder.build(props::declarations_of(program), lowered.orchestration());
  LOCKSTEP_TRY(build);
  Packet packet;
  packet.serialize((*build)->image.view());
  return packet;
}

props::Bytes contents_of(Device& device, const Slot& slot) {
  const SlotIdentity& seal = slot.identity();
  props::Bytes bytes(seal.packet.bytes + seal.heap.bytes + seal.state.bytes);
  std::span<std::byte> rest = bytes;
  for (const Region& region : {seal.packet, seal.heap, seal.state}) {
    certain(device.memory().copy_out(rest.first(region.bytes), region.base));
    rest = rest.subspan(region.bytes);
  }
  return bytes;
}

bool same_bytes(std::span<const std::byte> left, std::span<const std::byte> right) {
  return left.size() == right.size() &&
         (left.empty() || std::memcmp(left.data(), right.data(), left.size()) == 0);
}

}  // namespace lockstep::fuzz
