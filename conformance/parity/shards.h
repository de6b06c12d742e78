// The results of a campaign's shards: how they are written, read back and merged.
#pragma once

#include <span>
#include <string>

#include "conformance/parity/report.h"
#include "runtime/base/error.h"

namespace lockstep::conformance {

struct ShardResult {
  // Equal for all the shards of one campaign, and for no others.
  std::string campaign;
  Shard shard;
  GateReport report;
};

// The value of the "shard" key in the output of `lockstep parity --shard I/N --json`.
[[nodiscard]] std::string shard_json(const ShardResult& result);

// Reads files of that output, and gives the report of the whole campaign. It fails with
// kInvalidArgument unless they are its shards, each once, and with kIoError for an unreadable one.
[[nodiscard]] Result<GateReport> merge_shards(std::span<const std::string> paths);

}  // namespace lockstep::conformance
