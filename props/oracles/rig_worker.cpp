#include "props/oracles/rig_worker.h"

#include "props/run/resident_tensors.h"

namespace lockstep::props {
namespace {

constexpr std::size_t kSmallCacheBytes = 4096;
constexpr std::size_t kUsualCacheBytes = std::size_t{4} << 20;

}  // namespace

RigWorker::RigWorker(const Arch& arch)
    : worker_(
          worker_with_builtins(arch, {.faults = [this](DriverCall call) { return fails(call); }})) {
  register_padded_kernels(worker_.kernels());
}

bool RigWorker::fails(DriverCall call) {
  if (!fault_ || fault_->call != call || fault_->number-- != 0) return false;
  fault_.reset();
  return true;
}

Observation RigWorker::observe(Subject& subject, const PlannedRun& run, const Launch& launch) {
  Observation seen;
  subject.tensors.reset();
  ResidentTensors resident(worker_, subject.tensors.args());
  if (Status placed = run.resident != 0 ? resident.place(run.resident) : Status(); !placed) {
    return {std::unexpected(std::move(placed).error())};
  }
  const RunArgs& args = run.resident != 0 ? resident.args() : subject.tensors.args();
  RunOptions options = run.setup.options;
  if (options.trace && options.seed) options.kernel_wrapper = address_recorder(seen.addresses);
  worker_.limit_definition_cache(run.small_cache ? kSmallCacheBytes : kUsualCacheBytes);

  fault_ = run.driver_fault;
  Result<RunReport> report =
      launch ? launch(args, options) : worker_.run(args, subject.lowered.orchestration(), options);
  seen.driver_call_failed = run.driver_fault && !fault_;
  fault_.reset();
  seen.log = worker_.device().schedule_log();
  if (options.runtime == Runtime::kStreaming) seen.rings = worker_.last_ring_use();

  if (Status fetched = report ? resident.download() : Status(); !fetched) {
    report = std::unexpected(std::move(fetched).error());
  }
  if (report) {
    seen.report = *std::move(report);
    seen.result = Outcome{seen.report.completed, subject.tensors.outputs()};
  } else {
    seen.result = std::unexpected(std::move(report).error());
    seen.copied_back = !subject.tensors.is_untouched();
  }
  return seen;
}

}  // namespace lockstep::props
