#include <filesystem>

#include "conformance/cli/gate_reply.h"
#include "conformance/cli/subcommands.h"
#include "conformance/parity/shards.h"
#include "runtime/packet/image.h"

namespace lockstep::conformance {

Result<Reply> merge_command(const Arguments& arguments) {
  for (const std::string& path : arguments.shard_results) {
    std::error_code absent;
    if (!std::filesystem::equivalent(path, arguments.output, absent)) continue;
    return fail(ErrorCode::kInvalidArgument,
                "the output would overwrite the result " + in_quotes(path));
  }
  Result<GateReport> report = merge_shards(arguments.shard_results);
  LOCKSTEP_TRY(report);
  return gate_reply(arguments, std::move(*report));
}

}  // namespace lockstep::conformance
