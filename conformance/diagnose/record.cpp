#include "conformance/diagnose/record.h"

#include <algorithm>
#include <chrono>

namespace lockstep::conformance {
namespace {

// For the run that the worker has just made.
Result<RunRecord> record_of(const Worker& worker, const RunOptions& options, const HostBuild& build,
                            const Result<RunReport>& report) {
  Result<RunTrace> trace = worker.last_trace();
  LOCKSTEP_TRY(trace);
  Result<RunRecord> record = RunRecord::of(worker.arch(), options, build,
                                           {.completed = report ? report->completed : 0,
                                            .trace = std::move(trace->blocks),
                                            .rings = worker.last_ring_use(),
                                            .scopes = std::move(trace->scopes)});
  LOCKSTEP_TRY(record);
  record->activity = std::move(trace->activity);
  if (!report) record->verdict = std::unexpected(report.error());
  return record;
}

Result<RunRecord> record_streamed(Worker& worker, const RunArgs& args,
                                  const Orchestrate& orchestrate, const RunOptions& options) {
  const Result<RunReport> report = worker.run(args, orchestrate, options);
  const HostBuild nothing;
  const HostBuild* build = worker.last_build();
  return record_of(worker, options, build != nullptr ? *build : nothing, report);
}

void delay(RunRecord& record, std::uint64_t ns) {
  const auto delay_spans = [ns](auto& events) {
    for (auto& event : events) {
      event.start_ns += ns;
      event.end_ns += ns;
    }
  };
  delay_spans(record.blocks);
  delay_spans(record.activity.resolver);
  for (std::vector<PhaseEvent>& events : record.activity.schedulers) delay_spans(events);
  for (TaskEvent& event : record.activity.tasks) event.time_ns += ns;
}

Result<RunRecord> record_host_built(Worker& worker, const RunArgs& args,
                                    const Orchestrate& orchestrate, const RunOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  const Result<BuildLease> build = worker.build(args, orchestrate);
  const std::chrono::nanoseconds build_time = std::chrono::steady_clock::now() - start;
  if (!build) {
    return RunRecord{
        .arch = &worker.arch(), .seed = options.seed, .verdict = std::unexpected(build.error())};
  }
  Result<RunRecord> record = record_of(worker, options, **build, worker.run(args, *build, options));
  LOCKSTEP_TRY(record);
  // The host takes no simulated time.
  const std::uint64_t build_ns = options.seed ? 0 : build_time.count();
  delay(*record, build_ns);
  if (const std::uint32_t tasks = (*build)->labels.size(); tasks > 0) {
    record->activity.orchestrator = {{Phase::kSubmit, tasks, 0, build_ns}};
  }
  return record;
}

}  // namespace

std::string_view RunRecord::runtime_name() const {
  return runtime == Runtime::kStreaming ? "tensormap_and_ringbuffer" : "host_build_graph";
}

Result<RunRecord> RunRecord::of(const Arch& arch, const RunOptions& options, const HostBuild& build,
                                RunReport report) {
  Result<TaskGraph> graph = TaskGraph::of(build);
  LOCKSTEP_TRY(graph);
  return RunRecord{.arch = &arch,
                   .runtime = options.runtime,
                   .seed = options.seed,
                   .ring_sizes = options.rings,
                   .verdict = report.completed,
                   .graph = *std::move(graph),
                   .blocks = std::move(report.trace),
                   .rings = report.rings,
                   .scopes = std::move(report.scopes)};
}

Result<RunRecord> record_run(Worker& worker, const RunArgs& args, const Orchestrate& orchestrate,
                             RunOptions options, const std::optional<DumpOptions>& dump) {
  options.trace = true;
  options.trace_level = std::max(options.trace_level, TraceLevel::kActivity);
  LOCKSTEP_TRY(worker.device().check(options));
  ArgumentRecorder recorder(dump.value_or(DumpOptions()));
  if (dump) options.kernel_wrapper = recorder.wrapper(std::move(options.kernel_wrapper));
  Result<RunRecord> record = options.runtime == Runtime::kStreaming
                                 ? record_streamed(worker, args, orchestrate, options)
                                 : record_host_built(worker, args, orchestrate, options);
  if (record && !record->graph.tasks.empty())
    record->arguments = recorder.take(record->graph.top_level);
  return record;
}

}  // namespace lockstep::conformance
