// The part of an Examination that needs further runs.
#include <fmt/core.h>

#include <algorithm>

#include "props/generate/inlining.h"
#include "props/oracles/examination.h"
#include "props/oracles/reuse.h"
#include "runtime/build/host_build.h"
#include "runtime/packet/validate.h"

namespace lockstep::props {
namespace {

// A call is ordered as a whole, so reductions may be unordered in only one of the two programs.
Verdict with_wider_tolerances(Verdict verdict, const Verdict& other) {
  for (std::size_t output = 0; verdict && other && output < verdict->outputs.size(); ++output) {
    const std::vector<double>& theirs = other->outputs[output].tolerances;
    std::vector<double>& ours = verdict->outputs[output].tolerances;
    ours.resize(std::max(ours.size(), theirs.size()));
    for (std::size_t at = 0; at < theirs.size(); ++at) ours[at] = std::max(ours[at], theirs[at]);
  }
  return verdict;
}

// Inlining drops the arguments that a graph ignores, and the scopes of its temps.
bool survives_inlining(const Verdict& verdict) {
  return verdict || (verdict.error().error.code != ErrorCode::kInvalidProgram &&
                     verdict.error().error.code != ErrorCode::kViewOutOfBounds);
}

// Inlining changes the count of tasks, and the numbers and names in messages.
RunResult without_numbering(RunResult result) {
  if (result) {
    result->completed = 0;
  } else {
    result.error().message.clear();
  }
  return result;
}

// Submits a run that copies the first tensor that the run in flight returns, and waits for it.
Complaint check_next_run_sees(Worker& worker, KernelId kernel, const RunArgs& in_flight) {
  const std::span<const RunTensor> tensors = in_flight.tensors();
  const auto returned = std::ranges::find_if(tensors, is_returned, &RunTensor::direction);
  if (returned == tensors.end()) return std::nullopt;
  Bytes copied(returned->destination.size());
  RunArgs args;
  args.add({"from", Direction::kIn, returned->dtype, returned->shape, returned->destination});
  args.add({"to", Direction::kOut, returned->dtype, returned->shape, {}, copied});
  const auto copy = [kernel](Orchestration& graph) {
    graph.submit(kernel, TaskArgs().add_input(graph.tensor(0)).add_output(graph.tensor(1)));
  };
  const Result<RunHandle> run = worker.submit(args, copy, {.seed = 1});
  const Result<RunReport> report = run ? run->wait() : std::unexpected(run.error());
  if (!report) return "the next submitted run failed with " + to_string(report.error());
  if (std::ranges::equal(copied, returned->destination)) return std::nullopt;
  return "the next submitted run did not see what it returned in " + in_quotes(returned->name);
}

}  // namespace

Complaint Rig::Examination::check_costly(Claim claim, const PlannedRun& run) {
  if (claim == Claim::kCleanFailure) return check_recovery(run);
  const PlannedRun calm = undisturbed(run);
  const Verdict& expected = verdict_for(run.setup);
  const bool host_built = run.setup.options.runtime == Runtime::kHostBuilt;
  // How far such a run gets is a matter of its schedule.
  if (!host_built && !expected && expected.error().reads_after_a_stall) return std::nullopt;
  if (claim == Claim::kNoHistory) return check_history(calm);
  if (claim == Claim::kInvisibleGraphs) return check_inlining(calm);
  if (claim == Claim::kGraphReuse) return check_graph_reuse(calm);
  if (claim == Claim::kSubmittedRuns) return check_submission(calm);
  if (!host_built || !is_built(expected)) return std::nullopt;
  return claim == Claim::kPacketRoundTrip ? check_round_trip(calm) : check_repetition(calm);
}

Complaint Rig::Examination::check_right(RigWorker& worker, const PlannedRun& run,
                                        const RigWorker::Launch& launch) {
  const Observation seen = observe(worker, subject_, run, launch);
  if (cause_of_end(run, seen) == Cause::kStall) return std::nullopt;
  return check_result(program_, verdict_for(run.setup), seen.result);
}

// A worker keeps memory for later runs, and rings grow as they fill. So a leak shows only as growth
// that never stops, or as more than a worker with no failure needs.
Complaint Rig::Examination::check_recovery(const PlannedRun& run) {
  constexpr int kRoundsOfGrowth = 8;
  const PlannedRun calm = undisturbed(run);
  RigWorker worker(*run.setup.arch);
  std::uint64_t bytes = 0;
  for (int round = 0;; ++round) {
    if (observe(worker, subject_, run).copied_back)
      return "a failed run changed the caller's tensors";
    if (const Complaint wrong = check_right(worker, calm))
      return "in the run after a failed one, " + *wrong;
    const std::uint64_t before = std::exchange(bytes, worker.worker().device_bytes_in_use());
    if (bytes <= before) break;
    if (round == kRoundsOfGrowth) {
      return fmt::format("device memory grows with each failure, lately by {} bytes",
                         bytes - before);
    }
  }
  // Only a new worker allocates, so this fault may have come to pass just once.
  if (!run.driver_fault || run.setup.options.runtime == Runtime::kStreaming) return std::nullopt;
  RigWorker unharmed(*run.setup.arch);
  if (Complaint wrong = check_right(unharmed, calm)) return wrong;
  const std::uint64_t needed = unharmed.worker().device_bytes_in_use();
  if (bytes <= needed) return std::nullopt;
  return fmt::format("after a failure {} bytes of device memory are in use, not {}", bytes, needed);
}

Complaint Rig::Examination::check_history(PlannedRun run) {
  RunOptions& options = run.setup.options;
  // With no poison, the used worker's memory holds what its earlier runs left.
  const std::uint64_t poison = std::exchange(options.poison, std::nullopt).value_or(0);
  const RunResult used = observe(rig_.worker_for(*run.setup.arch), subject_, run).result;
  options.poison = ~poison;
  // Starting threads for each program would cost more than all else here.
  options.threads = 1;
  RigWorker fresh(*run.setup.arch);
  return check_identical(program_, verdict_for(run.setup), observe(fresh, subject_, run).result,
                         used);
}

Complaint Rig::Examination::check_round_trip(const PlannedRun& run) {
  RigWorker& rig_worker = rig_.worker_for(*run.setup.arch);
  Worker& worker = rig_worker.worker();
  const RunResult direct = observe(rig_worker, subject_, run).result;
  if (worker.last_build() == nullptr) return "a valid program was not built";
  Packet built;
  built.serialize(worker.last_build()->image.view());
  const Packet stored(built.bytes());
  const Result<CheckedPacket> checked = CheckedPacket::check(stored, worker.kernels());
  if (!checked) return "the validator refuses what the builder made: " + to_string(checked.error());
  Packet again;
  again.serialize(OwnedImage::copy_of(checked->view().image).view());
  if (!std::ranges::equal(again.bytes(), stored.bytes())) return "decoding and encoding changed it";
  const auto launch = [&](const RunArgs& args, const RunOptions& options) {
    return worker.run(args, stored, options);
  };
  return check_identical(program_, verdict_for(run.setup), direct,
                         observe(rig_worker, subject_, run, launch).result);
}

Complaint Rig::Examination::check_repetition(PlannedRun run) {
  RigWorker& rig_worker = rig_.worker_for(*run.setup.arch);
  Worker& worker = rig_worker.worker();
  subject_.tensors.reset();
  const Result<BuildLease> build =
      worker.build(subject_.tensors.args(), subject_.lowered.orchestration());
  if (!build) return "a valid program was not built: " + to_string(build.error());
  const auto once = [&](const RunArgs& args, const RunOptions& options) {
    return worker.run(args, *build, options);
  };
  if (Complaint wrong = check_right(rig_worker, run, once)) return wrong;

  // A replay stages nothing, so its tensors must be on the device, where they can be put back.
  run.resident = ~0U;
  const auto replayed = [&](const RunArgs& args, const RunOptions& options) -> Result<RunReport> {
    LOCKSTEP_TRY(once(args, options));
    for (std::size_t index = 0; index < args.tensors().size(); ++index) {
      const std::optional<DeviceAddress> address = args.tensors()[index].resident;
      if (address)
        LOCKSTEP_TRY(worker.copy_to(*address, subject_.tensors.args().tensors()[index].source));
    }
    return worker.replay(options);
  };
  const Complaint wrong = check_right(rig_worker, run, replayed);
  return wrong ? "when it is run again and replayed, " + *wrong : wrong;
}

// The program is in flight twice, on tensors of its own each time, and then a run that copies one
// of the second's results.
Complaint Rig::Examination::check_submission(PlannedRun run) {
  RigWorker& rig_worker = rig_.worker_for(*run.setup.arch);
  Worker& worker = rig_worker.worker();
  run.setup.options.trace = false;
  run.resident = 0;
  Subject twin(program_, worker.kernels(), lowering_);
  CallableSpec spec{{}, 0, twin.lowered.orchestration()};
  for (const RunTensor& tensor : twin.tensors.args().tensors())
    spec.directions.push_back(tensor.direction);
  const Result<CallableHandle> callable = worker.register_callable(std::move(spec));
  if (!callable) return "it cannot be registered: " + to_string(callable.error());

  const KernelId copy = worker.kernels().find("copy");
  Result<RunReport> first;
  Complaint stale;
  const auto launch = [&](const RunArgs& args, const RunOptions& options) -> Result<RunReport> {
    Result<RunHandle> earlier = worker.submit(twin.tensors.args(), *callable, options);
    LOCKSTEP_TRY(earlier);
    Result<RunHandle> later = worker.submit(args, subject_.lowered.orchestration(), options);
    LOCKSTEP_TRY(later);
    stale = check_next_run_sees(worker, copy, args);
    first = earlier->wait();
    return later->wait();
  };
  Complaint wrong = check_right(rig_worker, run, launch);
  if (const Status gone = worker.unregister(*callable); !gone) return to_string(gone.error());
  if (wrong) return "submitted behind another run, " + *wrong;
  wrong = check_result(program_, verdict_for(run.setup),
                       first ? RunResult(Outcome{first->completed, twin.tensors.outputs()})
                             : std::unexpected(first.error()));
  return wrong ? "submitted as a callable, " + *wrong : stale;
}

Complaint Rig::Examination::check_graph_reuse(PlannedRun run) {
  const Verdict& expected = verdict_for(run.setup);
  if (program_.graphs.empty() || !expected || !is_small_enough_to_order()) return std::nullopt;
  RigWorker fresh(*run.setup.arch);
  run.setup.options.threads = 1;
  run.small_cache = false;
  std::array<GraphCounters, 2> counters;
  for (GraphCounters& counted : counters) {
    const Observation seen = observe(fresh, subject_, run);
    if (Complaint wrong = check_result(program_, expected, seen.result)) return wrong;
    counted = seen.report.counters;
  }
  return check_reuse(program_, counters[0], counters[1]);
}

Complaint Rig::Examination::check_inlining(PlannedRun run) {
  const Arch& arch = *run.setup.arch;
  RunOptions& options = run.setup.options;
  if (program_.graphs.empty() || !survives_inlining(verdict_for(run.setup))) return std::nullopt;
  const std::optional<Program> flat = inlined(program_);
  if (!flat) return std::nullopt;
  const Verdict expected =
      with_wider_tolerances(verdict_for(run.setup), interpret(*flat, arch, options.runtime));
  RigWorker& worker = rig_.worker_for(arch);
  Subject flat_subject(*flat, worker.worker().kernels(), {});
  PlannedRun flat_run = run;
  flat_run.setup.options.rings = tightest(RingModel(*flat).enough());
  const RunResult wanted = without_numbering(observe(worker, flat_subject, flat_run).result);
  for (options.aicpu_threads = 2; options.aicpu_threads <= arch.aicpu_threads;
       ++options.aicpu_threads) {
    const RunResult called = without_numbering(observe(worker, subject_, run).result);
    if (const Complaint wrong = check_identical(program_, expected, wanted, called)) {
      return fmt::format("on {} AICPU threads, {}", options.aicpu_threads, *wrong);
    }
  }
  return std::nullopt;
}

}  // namespace lockstep::props
