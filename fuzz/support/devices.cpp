#include "fuzz/support/devices.h"

#include "fuzz/support/results.h"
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

std::span<const std::byte> contents_of(Device& device, Region region) {
  return certain(device.memory().fetch(region));
}

SlotContents contents_of(Device& device, const Slot& slot) {
  SlotContents contents;
  for (std::size_t index = 0; index < kSlotRegions.size(); ++index)
    contents[index] = contents_of(device, slot.identity().*kSlotRegions[index]);
  contents.back() = contents_of(device, slot.registry_region());
  return contents;
}

}  // namespace lockstep::fuzz
