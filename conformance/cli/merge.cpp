#include <fmt/core.h>

#include "conformance/cli/gate_reply.h"
#include "conformance/cli/subcommands.h"
#include "conformance/parity/shards.h"
#include "props/program/limits.h"
#include "runtime/packet/image.h"

namespace lockstep::conformance {

Result<Reply> merge_command(const Arguments& arguments) {
  for (const std::string& path : arguments.shard_results) {
    std::error_code unknown;
    if (std::filesystem::file_size(path, unknown) <= props::kMaxFileBytes || unknown) continue;
    return fail(ErrorCode::kInvalidArgument,
                fmt::format("{} is larger than the limit of {} MiB", in_quotes(path),
                            props::kMaxFileBytes >> 20));
  }
  Result<GateReport> report = merge_shards(arguments.shard_results);
  LOCKSTEP_TRY(report);
  return gate_reply(arguments, std::move(*report));
}

}  // namespace lockstep::conformance
