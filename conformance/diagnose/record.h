// Everything that the diagnostics need of one run, whether or not it succeeded.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conformance/diagnose/argument_dump.h"
#include "conformance/diagnose/task_graph.h"
#include "runtime/execute/activity.h"
#include "runtime/worker/worker.h"

namespace lockstep::conformance {

// Owns all that it holds, so it outlives the worker and the run's arguments.
struct RunRecord {
  // For a traced run that the caller made. `build` is the worker's last_build(), or the lease that
  // was run. Fails as TaskGraph::of does.
  [[nodiscard]] static Result<RunRecord> of(const Arch& arch, const RunOptions& options,
                                            const HostBuild& build, RunReport report);

  const Arch* arch = nullptr;
  Runtime runtime = Runtime::kHostBuilt;
  // With a seed, all times are simulated.
  std::optional<std::uint64_t> seed;
  RingSizes ring_sizes{};

  // The completion count, or why the run failed.
  Result<std::uint32_t> verdict;
  // Empty if the program was refused before it had a graph.
  TaskGraph graph;
  Trace blocks;
  Activity activity;
  RingUse rings{};
  std::vector<ScopeEvent> scopes;
  // Empty unless asked for.
  ArgumentDump arguments;

  // "simulated" or "host".
  [[nodiscard]] std::string_view clock() const { return seed ? "simulated" : "host"; }
  // "host_build_graph" or "tensormap_and_ringbuffer".
  [[nodiscard]] std::string_view runtime_name() const;
};

// As worker.run(), traced at TraceLevel::kActivity or above. A run that fails still gives a record,
// with the error as its verdict. It fails itself for options that the worker refuses, and with
// kOutOfMemory.
//
// The times of a threaded host-built run count from the start of its build, and leave out staging.
[[nodiscard]] Result<RunRecord> record_run(Worker& worker, const RunArgs& args,
                                           const Orchestrate& orchestrate, RunOptions options = {},
                                           const std::optional<DumpOptions>& dump = std::nullopt);

}  // namespace lockstep::conformance
