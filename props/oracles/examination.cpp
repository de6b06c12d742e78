#include "props/oracles/examination.h"

#include <algorithm>

#include "props/oracles/execution.h"
#include "props/oracles/idle_cores.h"
#include "props/oracles/order.h"
#include "props/program/call_sizes.h"
#include "runtime/build/host_build.h"

namespace lockstep::props {
namespace {

bool is_late_element_access(const Verdict& verdict) {
  return !verdict && verdict.error().error.code == ErrorCode::kHostElementAccess;
}

Bytes graph_of(const Image& image) {
  Bytes graph;
  graph.reserve(image.tasks.size_bytes() + image.args.size_bytes() + image.edges.size_bytes());
  for (const std::span<const std::byte> section :
       {std::as_bytes(image.tasks), std::as_bytes(image.args), std::as_bytes(image.edges)}) {
    graph.insert(graph.end(), section.begin(), section.end());
  }
  return graph;
}

}  // namespace

Rig::Examination::Examination(Rig& rig, const Trial& trial, std::optional<Claim> only)
    : rig_(rig),
      trial_(trial),
      program_(trial.program),
      only_(only),
      chip_difference_(find_allowed_difference(program_)),
      excused_(allowed_differences().size()),
      lowering_(is_built(verdict_for(*architectures().front(), Runtime::kStreaming))
                    ? trial.lowering
                    : Lowering()),
      model_(program_, made_by_kernels(program_, lowering_)),
      subject_(program_, rig.worker_for(*trial.runs.front().setup.arch).worker().kernels(),
               lowering_) {}

std::optional<Mismatch> Rig::Examination::run() {
  const bool all_hold =
      std::ranges::all_of(trial_.runs, [&](const PlannedRun& run) { return examine_run(run); });
  for (std::size_t row = 0; row < excused_.size(); ++row)
    rig_.excuses_[row] += excused_[row] ? 1 : 0;
  if (!all_hold) blame_any_race();
  return mismatch_;
}

bool Rig::Examination::is_small_enough_to_order() const {
  return CallSizes(program_.graphs).of(program_).tasks <= kMostTasksForOrder;
}

// Sides that may not differ share one verdict.
const Verdict& Rig::Examination::verdict_for(const Arch& arch, Runtime runtime) {
  const Arch& chip = chip_difference_ ? arch : *architectures().front();
  if (runtime == Runtime::kStreaming) {
    const Verdict& host_built = verdict_for(chip, Runtime::kHostBuilt);
    if (!is_late_element_access(host_built)) return host_built;
  }
  for (const Judged& known : verdicts_) {
    if (known.arch == &chip && known.runtime == runtime) return known.verdict;
  }
  return verdicts_.emplace_back(&chip, runtime, interpret(program_, chip, runtime)).verdict;
}

Observation Rig::Examination::observe(RigWorker& worker, Subject& subject, const PlannedRun& run,
                                      const RigWorker::Launch& launch) {
  Observation seen = worker.observe(subject, run, launch);
  if (seen.result) ++rig_.schedules_;
  rig_.probes_ |= worker.worker().device().probes();
  rig_.schedule_log_ = seen.log;
  return seen;
}

bool Rig::Examination::examine_run(const PlannedRun& run) {
  const RunSetup& setup = run.setup;
  RigWorker& worker = rig_.worker_for(*setup.arch, run.new_worker);
  const Observation seen = observe(worker, subject_, run);
  const Cause cause = cause_of_end(run, seen);
  const Verdict& expected = verdict_for(setup);
  // A streamed run that fails may have seen only a part of its graph.
  const bool is_whole =
      seen.result || (cause == Cause::kNone && setup.options.runtime == Runtime::kHostBuilt);
  const HostBuild* build = is_whole ? worker.worker().last_build() : nullptr;
  const Image image = build != nullptr ? build->image.view() : Image();

  const auto order = [&] {
    return build != nullptr && is_built(expected) ? check_order_once(setup, image) : Complaint();
  };
  const auto meaning = [&]() -> Complaint {
    if (seen.copied_back) return "a failed run changed the caller's tensors";
    return cause == Cause::kNone ? check_result(program_, expected, seen.result) : Complaint();
  };
  const auto parity = [&] {
    return cause == Cause::kNone ? check_parity(setup, seen, build != nullptr ? &image : nullptr)
                                 : Complaint();
  };
  // The order goes first: it names the cause of wrong bytes, and under every schedule.
  return holds(Claim::kExactOrder, setup, order) &&
         holds(Claim::kCleanFailure, setup, [&] { return check_faults_took_effect(run, seen); }) &&
         holds(Claim::kSequentialMeaning, setup, meaning) &&
         (!seen.result || !setup.options.trace || examine_trace(setup, image, seen)) &&
         holds(Claim::kParity, setup, parity) &&
         holds(Claim::kRingFit, setup, [&] { return check_rings(run, seen, cause); }) &&
         std::ranges::all_of(run.also, [&](Claim claim) {
           return holds(claim, setup, [&] { return check_costly(claim, run); });
         });
}

bool Rig::Examination::examine_trace(const RunSetup& setup, const Image& image,
                                     const Observation& seen) {
  const Trace& trace = seen.report.trace;
  const RingSizes& rings = setup.options.rings;
  const auto has_records = [&](const RingSize& ring) {
    const std::uint64_t tasks = seen.report.counters.slots;
    return ring.dependencies >= tasks * tasks;
  };
  RingSizes all_heap = model_.total();
  for (RingSize& ring : all_heap) ring.slots = 0;
  const bool waits_only_for_slots = setup.options.runtime == Runtime::kHostBuilt ||
                                    (covers(rings, all_heap) && !model_.touches_elements() &&
                                     std::ranges::all_of(rings, has_records));
  return holds(Claim::kLawfulExecution, setup,
               [&] { return check_execution(image, trace, setup); }) &&
         holds(Claim::kDisjointBuffers, setup,
               [&] { return check_buffer_lives(image, trace, seen.addresses); }) &&
         holds(Claim::kNoIdleCore, setup, [&] {
           return waits_only_for_slots && has_one_slow_kernel(setup)
                      ? check_no_idle_core(image, trace, setup, seen.report.scopes)
                      : Complaint();
         });
}

// Parity answers for the other runs that share this verdict and runtime.
Complaint Rig::Examination::check_order_once(const RunSetup& setup, const Image& image) {
  const std::pair side(&verdict_for(setup), setup.options.runtime);
  const bool is_compared = side.second == Runtime::kHostBuilt || !model_.touches_elements();
  if (is_compared && std::ranges::count(orders_checked_, side) != 0) return std::nullopt;
  orders_checked_.push_back(side);
  if (!conflicts_ && !is_small_enough_to_order()) return std::nullopt;
  if (!conflicts_) conflicts_ = find_conflicts(program_);
  return check_order(*conflicts_, image);
}

Complaint Rig::Examination::compare(const Side& first, const Side& second) const {
  const auto differs = [&](const char* what) {
    return std::string(what) + " from the first run's with " +
           to_flags({first.arch, {.runtime = first.runtime}});
  };
  if (first.runtime == second.runtime && !same_bytes(first.packet.bytes(), second.packet.bytes())) {
    return differs("its packet differs");
  }
  if (first.graph && second.graph && !same_bytes(*first.graph, *second.graph)) {
    return differs("its tasks, arguments or edges differ");
  }
  return check_identical(program_, *first.expected, first.result, second.result);
}

Complaint Rig::Examination::check_parity(const RunSetup& setup, const Observation& seen,
                                         const Image* image) {
  Side latest{setup.arch, setup.options.runtime, &verdict_for(setup), seen.result};
  if (image != nullptr && latest.runtime == Runtime::kHostBuilt) latest.packet.serialize(*image);
  if (image != nullptr && !model_.touches_elements()) latest.graph = graph_of(*image);
  bool is_first = true;
  for (Side& first : sides_) {
    const bool same_chip = first.arch == latest.arch;
    if (same_chip && first.runtime == latest.runtime) is_first = false;
    Complaint difference = compare(first, latest);
    if (!difference) continue;
    std::optional<std::size_t> row = same_chip ? std::nullopt : chip_difference_;
    if (is_late_element_access(*first.expected) != is_late_element_access(*latest.expected) &&
        !row) {
      row = kLateElementAccessRow;
    }
    if (!row) return difference;
    excused_[*row] = true;
    // An excuse is good only for what each side should give.
    for (const Side* side : {&first, &latest}) {
      if (const Complaint wrong = check_result(program_, *side->expected, side->result)) {
        return "on " + std::string(side->arch->name) + ", " + *wrong;
      }
    }
  }
  sides_.reserve(2 * architectures().size());
  if (is_first) sides_.push_back(std::move(latest));
  return std::nullopt;
}

void Rig::Examination::blame_any_race() {
  constexpr std::array kUnmovedByRaces{Claim::kExactOrder, Claim::kLawfulExecution,
                                       Claim::kDisjointBuffers, Claim::kNoIdleCore};
  const auto is_sound = [](const Judged& judged) { return is_built(judged.verdict); };
  if (std::ranges::count(kUnmovedByRaces, mismatch_->claim) != 0 ||
      std::ranges::none_of(verdicts_, is_sound) || !is_small_enough_to_order()) {
    return;
  }
  if (const std::optional<std::string> race = find_race(program_)) {
    mismatch_->claim = Claim::kNoRace;
    mismatch_->detail += "; the program has a race: " + *race;
  }
}

}  // namespace lockstep::props
