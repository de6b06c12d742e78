#include "props/oracles/examination.h"

#include <algorithm>

#include "props/generate/inlining.h"
#include "props/oracles/execution.h"
#include "props/oracles/order.h"
#include "props/oracles/reuse.h"
#include "props/program/call_sizes.h"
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

}  // namespace

Rig::Examination::Examination(Rig& rig, const Program& program, std::optional<Claim> only)
    : rig_(rig),
      program_(program),
      only_(only),
      allowed_difference_(find_allowed_difference(program)),
      subject_(program, rig.workers_.front().kernels()) {}

template <class Check>
bool Rig::Examination::holds(Claim claim, const RunSetup& setup, const Check& check) {
  if (!wants(claim)) return true;
  Complaint complaint = check();
  if (complaint) mismatch_ = Mismatch{claim, to_flags(setup), std::move(*complaint)};
  return !complaint;
}

std::optional<Mismatch> Rig::Examination::run(std::span<const RunSetup> setups,
                                              std::uint64_t seed) {
  // The others cost runs of their own, so each program tries them under one of its setups.
  const RunSetup& one = setups[seed % setups.size()];
  const bool all_hold =
      std::ranges::all_of(setups, [&](const RunSetup& setup) { return examine_run(setup); }) &&
      holds(Claim::kNoHistory, one, [&] { return check_history(one); }) &&
      holds(Claim::kPacketRoundTrip, one, [&] { return check_round_trip(one); }) &&
      holds(Claim::kGraphReuse, one, [&] { return check_graph_reuse(one); }) &&
      examine_inlining(one);
  if (excused_) ++rig_.excuses_[*allowed_difference_];
  if (!all_hold) blame_any_race();
  return mismatch_;
}

bool Rig::Examination::is_small_enough_to_order() const {
  return CallSizes(program_.graphs).of(program_).tasks <= kMostTasksForOrder;
}

Worker& Rig::Examination::worker_for(const Arch& arch) {
  return *std::ranges::find(rig_.workers_, &arch, [](Worker& worker) { return &worker.arch(); });
}

const Rig::Examination::Chip& Rig::Examination::chip_for(const Arch& arch) {
  return *std::ranges::find(chips_, &arch, &Chip::arch);
}

RunResult Rig::Examination::run_once(Subject& subject, Worker& worker, const RunOptions& options,
                                     const Packet* packet) {
  if (std::exchange(subject.has_run, true)) subject.tensors.reset();
  const RunArgs& args = subject.tensors.args();
  Result<RunReport> report = packet != nullptr
                                 ? worker.run(args, *packet, options)
                                 : worker.run(args, subject.lowered.orchestration(), options);
  LOCKSTEP_TRY(report);
  ++rig_.schedules_;
  report_ = *std::move(report);
  return Outcome{report_.completed, subject.tensors.outputs()};
}

bool Rig::Examination::examine_run(const RunSetup& setup) {
  const bool is_first_on_chip = chips_.empty() || chips_.back().arch != setup.arch;
  const bool needs_verdict = chips_.empty() || (is_first_on_chip && allowed_difference_);
  Worker& worker = worker_for(*setup.arch);
  RunOptions options = setup.options;
  options.trace = wants(Claim::kLawfulExecution);
  Chip latest{setup.arch,
              needs_verdict ? std::make_shared<Verdict>(interpret(program_, *setup.arch))
                            : chips_.back().expected,
              run_once(subject_, worker, options)};
  const HostBuild* build = worker.last_build();
  const Image image = build != nullptr ? build->image.view() : Image();
  if (build != nullptr) latest.packet.serialize(image);
  latest.definitions.assign(image.definitions.begin(), image.definitions.end());
  if (is_first_on_chip) chips_.push_back(latest);

  // The order goes first: it names the cause of wrong bytes, and under every schedule.
  const auto order = [&]() -> Complaint {
    if (!needs_verdict || !is_built(*latest.expected) || build == nullptr) return std::nullopt;
    return is_small_enough_to_order() ? check_order(find_conflicts(program_), image) : Complaint();
  };
  const auto meaning = [&]() -> Complaint {
    if (!latest.result && !subject_.tensors.is_untouched()) {
      return "a failed run changed the caller's tensors";
    }
    return check_result(program_, *latest.expected, latest.result);
  };
  const auto execution = [&] {
    return latest.result ? check_execution(image, report_.trace, setup) : Complaint();
  };
  return holds(Claim::kExactOrder, setup, order) &&
         holds(Claim::kSequentialMeaning, setup, meaning) &&
         holds(Claim::kLawfulExecution, setup, execution) &&
         holds(Claim::kParity, setup, [&] { return check_parity(latest, is_first_on_chip); });
}

Complaint Rig::Examination::compare(const Chip& first, const Chip& second) const {
  const std::string those = " from the first run's on " + std::string(first.arch->name);
  if (first.definitions != second.definitions) return "its Definitions differ" + those;
  if (!std::ranges::equal(first.packet.bytes(), second.packet.bytes())) {
    return "its packet differs" + those;
  }
  return check_identical(program_, *first.expected, first.result, second.result);
}

Complaint Rig::Examination::check_parity(const Chip& latest, bool is_first_on_chip) {
  if (!is_first_on_chip) return compare(chips_.back(), latest);
  Complaint difference = compare(chips_.front(), latest);
  if (!difference || !allowed_difference_) return difference;
  excused_ = true;
  // An excuse is good only for what each chip should give.
  for (const Chip* chip : {&std::as_const(chips_).front(), &latest}) {
    if (const Complaint wrong = check_result(program_, *chip->expected, chip->result)) {
      return "on " + std::string(chip->arch->name) + ", " + *wrong;
    }
  }
  return std::nullopt;
}

Complaint Rig::Examination::check_history(const RunSetup& setup) {
  // With no poison, the used worker's memory holds what its earlier runs left.
  RunOptions options = setup.options;
  options.poison.reset();
  const RunResult used = run_once(subject_, worker_for(*setup.arch), options);
  options.poison = ~setup.options.poison.value_or(0);
  // Starting threads for each program would cost more than all else here.
  options.threads = 1;
  Worker fresh = worker_with_builtins(*setup.arch);
  return check_identical(program_, *chip_for(*setup.arch).expected,
                         run_once(subject_, fresh, options), used);
}

Complaint Rig::Examination::check_round_trip(const RunSetup& setup) {
  const Chip& chip = chip_for(*setup.arch);
  if (chip.packet.bytes().empty()) return std::nullopt;
  Worker& worker = worker_for(*setup.arch);
  const Packet stored(chip.packet.bytes());
  const Result<CheckedPacket> checked = CheckedPacket::check(stored, worker.kernels());
  if (!checked) return "the validator refuses what the builder made: " + to_string(checked.error());
  Packet again;
  again.serialize(OwnedImage::copy_of(checked->view().image).view());
  if (!std::ranges::equal(again.bytes(), stored.bytes())) return "decoding and encoding changed it";
  return check_identical(program_, *chip.expected, chip.result,
                         run_once(subject_, worker, setup.options, &stored));
}

Complaint Rig::Examination::check_graph_reuse(const RunSetup& setup) {
  const Chip& chip = chip_for(*setup.arch);
  if (program_.graphs.empty() || !*chip.expected || !is_small_enough_to_order())
    return std::nullopt;
  Worker fresh = worker_with_builtins(*setup.arch);
  RunOptions options = setup.options;
  options.threads = 1;
  std::array<GraphCounters, 2> counters;
  for (GraphCounters& counted : counters) {
    const RunResult result = run_once(subject_, fresh, options);
    if (Complaint wrong = check_result(program_, *chip.expected, result)) return wrong;
    counted = report_.counters;
  }
  return check_reuse(program_, counters[0], counters[1]);
}

bool Rig::Examination::examine_inlining(const RunSetup& model) {
  if (!wants(Claim::kInvisibleGraphs) || program_.graphs.empty()) return true;
  const std::optional<Program> flat = inlined(program_);
  if (!flat) return true;
  Subject flat_subject(*flat, rig_.workers_.front().kernels());
  for (const Chip& chip : chips_) {
    if (!survives_inlining(*chip.expected)) continue;
    const Verdict expected = with_wider_tolerances(*chip.expected, interpret(*flat, *chip.arch));
    Worker& worker = worker_for(*chip.arch);
    RunSetup setup{chip.arch, model.options};
    setup.options.aicpu_threads = 0;
    const RunResult wanted = without_numbering(run_once(flat_subject, worker, setup.options));
    for (std::uint32_t& threads = setup.options.aicpu_threads = 2;
         threads <= chip.arch->aicpu_threads; ++threads) {
      const auto same = [&] {
        return check_identical(program_, expected, wanted,
                               without_numbering(run_once(subject_, worker, setup.options)));
      };
      if (!holds(Claim::kInvisibleGraphs, setup, same)) return false;
    }
  }
  return true;
}

void Rig::Examination::blame_any_race() {
  const Claim claim = mismatch_->claim;
  if (claim == Claim::kExactOrder || claim == Claim::kLawfulExecution) return;
  const auto is_sound = [](const Chip& chip) { return is_built(*chip.expected); };
  if (std::ranges::none_of(chips_, is_sound) || !is_small_enough_to_order()) return;
  if (const std::optional<std::string> race = find_race(program_)) {
    mismatch_->claim = Claim::kNoRace;
    mismatch_->detail += "; the program has a race: " + *race;
  }
}

}  // namespace lockstep::props
