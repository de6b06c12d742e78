// The part of an Examination that judges runs which a fault or a small ring may end.
#include <algorithm>

#include "props/oracles/examination.h"
#include "props/oracles/fit.h"

namespace lockstep::props {
namespace {

std::optional<ErrorCode> code_of(KernelFault::Kind kind) {
  if (kind == KernelFault::Kind::kFails) return ErrorCode::kKernelFailed;
  if (kind == KernelFault::Kind::kHangs) return ErrorCode::kKernelTimeout;
  return std::nullopt;
}

ErrorCode code_of(DriverCall call) {
  return call == DriverCall::kAllocate ? ErrorCode::kOutOfMemory : ErrorCode::kDeviceFault;
}

// Those of the kernel faults that came to pass.
std::vector<ErrorCode> kernel_failures(const PlannedRun& run, const Observation& seen) {
  std::vector<ErrorCode> codes;
  for (const KernelFault& fault : run.setup.options.schedule.faults) {
    const std::optional<ErrorCode> code = code_of(fault.kind);
    if (code && fault.block < seen.log.kernels_started) codes.push_back(*code);
  }
  return codes;
}

}  // namespace

Rig::Examination::Cause Rig::Examination::cause_of_end(const PlannedRun& run,
                                                       const Observation& seen) {
  if (seen.result) return Cause::kNone;
  const ErrorCode code = seen.result.error().code;
  if (seen.driver_call_failed && code == code_of(run.driver_fault->call)) return Cause::kFault;

  // A refusal wins over all else, unless a streamed run stops at a read before it gets there.
  const Verdict& expected = verdict_for(run.setup);
  const bool streamed = run.setup.options.runtime == Runtime::kStreaming;
  const auto may_end_after = [&](std::uint32_t reads) {
    return is_built(expected) || (streamed && expected.error().waiting_reads > reads);
  };
  if (std::ranges::count(kernel_failures(run, seen), code) != 0 && may_end_after(0))
    return Cause::kFault;
  if (!streamed || code != ErrorCode::kDeadlock) return Cause::kNone;
  if (!expected && is_built(expected)) return Cause::kNone;
  if (!expected && expected.error().reads_after_a_stall) return Cause::kStall;
  const std::optional<std::uint32_t> reads = model_.reads_before_shortage(run.setup.options.rings);
  if (!reads || !may_end_after(*reads)) return Cause::kNone;
  excused_[kRingExhaustionRow] = true;
  return Cause::kShortage;
}

Complaint Rig::Examination::check_faults_took_effect(const PlannedRun& run,
                                                     const Observation& seen) {
  if (!seen.result) return std::nullopt;
  if (!kernel_failures(run, seen).empty()) return "a kernel failed or hung, and the run succeeded";
  // A failed allocation may be tried again with less.
  if (seen.driver_call_failed && run.driver_fault->call != DriverCall::kAllocate) {
    return "a copy failed, and the run succeeded";
  }
  return std::nullopt;
}

Complaint Rig::Examination::check_rings(const PlannedRun& run, const Observation& seen,
                                        Cause cause) {
  const RingSizes& sizes = run.setup.options.rings;
  if (run.setup.options.runtime != Runtime::kStreaming || !verdict_for(run.setup))
    return std::nullopt;
  if (seen.result) return check_ring_use(model_, sizes, seen.report.rings);
  if (cause == Cause::kFault) return std::nullopt;
  if (cause != Cause::kShortage)
    return "its rings are large enough, and it failed with " + to_string(seen.result.error());
  const std::string& message = seen.result.error().message;
  if (Complaint complaint = check_shortage(model_, sizes, seen.rings, message)) return complaint;
  if (!names_the_whole_need(message)) return std::nullopt;
  PlannedRun again = undisturbed(run);
  again.setup.options.rings = tightest(seen.rings.needed);
  const Complaint wrong = check_right(rig_.worker_for(*run.setup.arch), again);
  return wrong ? "with the sizes that the deadlock named, " + *wrong : wrong;
}

PlannedRun Rig::Examination::undisturbed(PlannedRun run) const {
  run.driver_fault.reset();
  run.setup.options.schedule.faults.clear();
  RingSizes& rings = run.setup.options.rings;
  if (!covers(rings, model_.enough())) rings = tightest(model_.enough());
  return run;
}

}  // namespace lockstep::props
