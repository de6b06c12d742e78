#include "props/oracles/rig.h"

#include <fmt/core.h>

#include <algorithm>

#include "props/oracles/execution.h"
#include "props/oracles/order.h"
#include "props/oracles/results.h"
#include "props/run/host_tensors.h"
#include "props/run/lowered_program.h"
#include "runtime/base/random.h"
#include "runtime/build/host_build.h"
#include "runtime/packet/validate.h"

namespace lockstep::props {

std::string_view name_of(Claim claim) {
  switch (claim) {
    case Claim::kSequentialMeaning: return "sequential-meaning";
    case Claim::kExactOrder: return "exact-order";
    case Claim::kLawfulExecution: return "lawful-execution";
    case Claim::kParity: return "parity";
    case Claim::kNoHistory: return "no-history";
    case Claim::kPacketRoundTrip: break;
  }
  return "packet-round-trip";
}

std::string to_string(const Mismatch& mismatch) {
  return fmt::format("[{}] with {}: {}", name_of(mismatch.claim), mismatch.flags, mismatch.detail);
}

std::vector<RunSetup> draw_setups(std::uint64_t seed, const RigOptions& options) {
  Random random(seed);
  std::vector<RunSetup> setups;
  for (const Arch* arch : architectures()) {
    const auto draw = [&]() -> RunOptions& {
      const std::uint32_t split = 2 + random.below(arch->aicpu_threads - 1);
      setups.push_back(
          {arch,
           {.aicpu_threads = options.aicpu_threads == 0 ? split : options.aicpu_threads,
            .kernel_timeout = options.kernel_timeout,
            .poison = random.next()}});
      return setups.back().options;
    };
    for (std::uint32_t run = 0; run < options.schedules; ++run) {
      RunOptions& seeded = draw();
      seeded.seed = random.next() >> 32;
    }
    if (options.threads) draw().threads = *options.threads;
  }
  return setups;
}

// One program on its way through the oracles.
class Rig::Examination {
 public:
  Examination(Rig& rig, const Program& program, std::optional<Claim> only)
      : rig_(rig),
        program_(program),
        only_(only),
        expected_(interpret(program)),
        tensors_(program),
        lowered_(program, rig.workers_.front().kernels()) {}

  std::optional<Mismatch> run(std::span<const RunSetup> setups, std::uint64_t seed) {
    for (const RunSetup& setup : setups) {
      if (!examine_run(setup)) return mismatch_;
    }
    // These cost a run of their own, so each program tries them under one of its setups.
    const RunSetup& setup = setups[seed % setups.size()];
    if (!holds(Claim::kNoHistory, setup, [&] { return check_history(setup); })) return mismatch_;
    if (!holds(Claim::kPacketRoundTrip, setup, [&] { return check_round_trip(setup); }))
      return mismatch_;
    return std::nullopt;
  }

 private:
  [[nodiscard]] bool wants(Claim claim) const { return only_.value_or(claim) == claim; }

  template <class Check>
  bool holds(Claim claim, const RunSetup& setup, const Check& check) {
    if (!wants(claim)) return true;
    Complaint complaint = check();
    if (complaint) mismatch_ = Mismatch{claim, to_flags(setup), std::move(*complaint)};
    return !complaint;
  }

  Worker& worker_for(const RunSetup& setup) {
    return *std::ranges::find(rig_.workers_, setup.arch,
                              [](Worker& worker) { return &worker.arch(); });
  }

  // `graph` is an orchestration or a packet.
  template <class Graph>
  RunResult run_once(Worker& worker, const Graph& graph, const RunOptions& options) {
    if (std::exchange(tensors_used_, true)) tensors_.reset();
    Result<RunReport> report = worker.run(tensors_.args(), graph, options);
    LOCKSTEP_TRY(report);
    ++rig_.schedules_;
    trace_ = std::move(report->trace);
    return Outcome{report->completed, tensors_.outputs()};
  }

  bool examine_run(const RunSetup& setup) {
    Worker& worker = worker_for(setup);
    RunOptions options = setup.options;
    options.trace = wants(Claim::kLawfulExecution);
    const RunResult result = run_once(worker, lowered_.orchestration(), options);
    const HostBuild* build = worker.last_build();
    const Image image = build != nullptr ? build->image.view() : Image();
    Packet packet;
    if (build != nullptr) packet.serialize(image);
    const bool is_first = std::exchange(is_first_, false);
    if (is_first) {
      first_result_ = result;
      first_packet_ = packet;
    }

    // The order goes first: it names the cause of wrong bytes, and under every schedule.
    const auto order = [&]() -> Complaint {
      if (!is_first || !expected_ || build == nullptr) return std::nullopt;
      if (expected_->completed > kMostTasksForOrder) return std::nullopt;
      return check_order(find_conflicts(program_), image);
    };
    const auto meaning = [&]() -> Complaint {
      if (!result && !tensors_.is_untouched()) return "a failed run changed the caller's tensors";
      return check_result(program_, expected_, result);
    };
    const auto execution = [&] {
      return result ? check_execution(image, trace_, setup) : Complaint();
    };
    const auto parity = [&]() -> Complaint {
      if (!std::ranges::equal(packet.bytes(), first_packet_.bytes())) {
        return "its packet differs from the first run's";
      }
      return check_identical(program_, first_result_, result);
    };
    return holds(Claim::kExactOrder, setup, order) &&
           holds(Claim::kSequentialMeaning, setup, meaning) &&
           holds(Claim::kLawfulExecution, setup, execution) && holds(Claim::kParity, setup, parity);
  }

  Complaint check_history(const RunSetup& setup) {
    // With no poison, the used worker's memory holds what its earlier runs left.
    RunOptions options = setup.options;
    options.poison.reset();
    const RunResult used = run_once(worker_for(setup), lowered_.orchestration(), options);
    options.poison = ~setup.options.poison.value_or(0);
    // Starting threads for each program would cost more than all else here.
    options.threads = 1;
    Worker fresh = worker_with_builtins(*setup.arch);
    return check_identical(program_, run_once(fresh, lowered_.orchestration(), options), used);
  }

  Complaint check_round_trip(const RunSetup& setup) {
    if (first_packet_.bytes().empty()) return std::nullopt;
    Worker& worker = worker_for(setup);
    const Packet stored(first_packet_.bytes());
    const Result<CheckedPacket> checked = CheckedPacket::check(stored, worker.kernels());
    if (!checked)
      return "the validator refuses what the builder made: " + to_string(checked.error());
    Packet again;
    again.serialize(OwnedImage::copy_of(checked->view().image).view());
    if (!std::ranges::equal(again.bytes(), stored.bytes()))
      return "decoding and encoding changed it";
    return check_identical(program_, first_result_, run_once(worker, stored, setup.options));
  }

  Rig& rig_;
  const Program& program_;
  std::optional<Claim> only_;
  Verdict expected_;
  HostTensors tensors_;
  LoweredProgram lowered_;
  bool tensors_used_ = false;
  bool is_first_ = true;
  RunResult first_result_;
  Packet first_packet_;
  Trace trace_;
  std::optional<Mismatch> mismatch_;
};

Rig::Rig(const RigOptions& options) : options_(options) {
  invariant(options.schedules > 0 || options.threads.has_value(), "a rig makes at least one run");
  for (const Arch* arch : architectures()) workers_.push_back(worker_with_builtins(*arch));
}

std::optional<Mismatch> Rig::examine(const Program& program, std::uint64_t seed,
                                     std::optional<Claim> only) {
  ++programs_;
  return Examination(*this, program, only).run(draw_setups(seed, options_), seed);
}

}  // namespace lockstep::props
