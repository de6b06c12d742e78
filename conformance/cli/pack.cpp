#include <fmt/core.h>

#include "conformance/cli/host_memory.h"
#include "conformance/cli/subcommands.h"
#include "props/program/file.h"
#include "props/run/host_tensors.h"
#include "props/run/lowered_program.h"
#include "runtime/build/builder.h"
#include "runtime/kernel/builtins.h"
#include "runtime/packet/packet.h"

namespace lockstep::conformance {

Result<Reply> pack_command(const Arguments& arguments, const props::Program& program) {
  KernelTable kernels;
  LOCKSTEP_TRY(register_builtins(kernels));
  props::LoweredProgram lowered(program, kernels);
  Builder builder(*arguments.arch, kernels);
  // Most programs need no contents, and so pack even if their tensors would not fit on this host.
  std::optional<props::HostTensors> tensors;
  if (reads_an_element(program)) {
    LOCKSTEP_TRY(check_host_memory(program));
    tensors.emplace(program);
  }
  const Result<BuildLease> build =
      builder.build(tensors ? tensors->args() : declarations_of(program), lowered.orchestration());
  LOCKSTEP_TRY(build);
  Packet packet;
  packet.serialize((*build)->image.view());
  LOCKSTEP_TRY(props::write_file(arguments.output, packet.bytes()));

  const std::size_t bytes = packet.bytes().size();
  const std::uint32_t tasks = (*build)->labels.size();
  if (arguments.json) {
    return Reply{verdict_json().number("bytes", bytes).number("tasks", tasks).line()};
  }
  // Standard output stays empty, since the packet itself may have gone there.
  note(fmt::format("wrote {}: {} bytes, tasks: {}\n", in_quotes(arguments.output), bytes, tasks));
  return Reply{};
}

}  // namespace lockstep::conformance
