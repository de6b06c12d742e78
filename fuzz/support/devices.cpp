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

Result<Packet> packet_of(const RunArgs& args, const Orchestrate& orchestrate,
                         const KernelTable& kernels) {
  Builder builder(*architectures().front(), kernels);
  Result<BuildLease> build = builder.build(args, orchestrate);
  LOCKSTEP_TRY(build);
  Packet packet;
  packet.serialize((*build)->image.view());
  return packet;
}

Result<Packet> packet_of(const props::Program& program, const KernelTable& kernels) {
  props::LoweredProgram lowered(program, kernels);
  return packet_of(props::HostTensors(program).args(), lowered.orchestration(), kernels);
}

void append_contents(props::Bytes& bytes, Device& device, Region region) {
  bytes.resize(bytes.size() + region.bytes);
  certain(device.memory().copy_out(std::span(bytes).last(region.bytes), region.base));
}

void append_contents(props::Bytes& bytes, Device& device, const Slot& slot) {
  for (const auto region : kSlotRegions) append_contents(bytes, device, slot.identity().*region);
  append_contents(bytes, device, slot.registry_region());
}

bool same_bytes(std::span<const std::byte> left, std::span<const std::byte> right) {
  return left.size() == right.size() &&
         (left.empty() || std::memcmp(left.data(), right.data(), left.size()) == 0);
}

}  // namespace lockstep::fuzz
