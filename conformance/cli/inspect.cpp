#include <fmt/core.h>

#include "conformance/cli/packet_summary.h"
#include "conformance/cli/subcommands.h"
#include "props/program/file.h"
#include "runtime/kernel/builtins.h"

namespace lockstep::conformance {
namespace {

constexpr std::size_t kMaxPacketFileBytes = std::size_t{1} << 30;

// A file that does not start like a packet is read no further.
Result<Packet> read_packet(const std::filesystem::path& path) {
  const auto too_large = [] {
    return fail(ErrorCode::kInvalidPacket,
                fmt::format("the file is over the limit of {} MiB", kMaxPacketFileBytes >> 20));
  };
  std::size_t most = kMaxPacketFileBytes + 1;
  // A pipe has no size, and can be read only once.
  std::error_code no_size;
  if (const std::uintmax_t size = file_size(path, no_size); !no_size) {
    if (size > kMaxPacketFileBytes) return too_large();
    const Result<std::string> magic = props::read_file(path, kPacketMagic.size());
    LOCKSTEP_TRY(magic);
    if (*magic != std::string_view(kPacketMagic)) most = sizeof(PacketHeader);
  }
  const Result<std::string> bytes = props::read_file(path, most);
  LOCKSTEP_TRY(bytes);
  if (bytes->size() > kMaxPacketFileBytes) return too_large();
  return Packet(std::as_bytes(std::span(*bytes)));
}

}  // namespace

Result<Reply> inspect_command(const Arguments& arguments) {
  const Result<Packet> packet = read_packet(arguments.packet);
  LOCKSTEP_TRY(packet);
  KernelTable kernels;
  LOCKSTEP_TRY(register_builtins(kernels));
  const Result<CheckedPacket> checked = CheckedPacket::check(*packet, kernels);
  LOCKSTEP_TRY(checked);
  SummaryOptions options{architectures(), arguments.tasks_shown};
  if (arguments.only_arch != nullptr) options.chips = {&arguments.only_arch, 1};
  return Reply{arguments.json ? summary_json(*checked, options) : summary_text(*checked, options)};
}

}  // namespace lockstep::conformance
