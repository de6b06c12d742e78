// The inside of Rig::examine.
#pragma once

#include <deque>

#include "props/oracles/rig.h"
#include "props/oracles/rig_worker.h"
#include "props/reference/conflicts.h"
#include "props/reference/ring_model.h"
#include "runtime/packet/packet.h"

namespace lockstep::props {

// One trial on its way through the oracles.
class Rig::Examination {
 public:
  // The trial must have a run.
  Examination(Rig& rig, const Trial& trial, std::optional<Claim> only);

  [[nodiscard]] std::optional<Mismatch> run();

 private:
  // What a run gave that no fault or shortage ended.
  struct Side {
    const Arch* arch;
    Runtime runtime;
    const Verdict* expected;
    RunResult result;
    // Empty for a streamed run.
    Packet packet;
    // Its tasks, arguments and edges. Empty if they are not known, or depend on the runtime.
    std::optional<Bytes> graph;
  };

  // Why a run ended otherwise than the interpreter's.
  enum class Cause : std::uint8_t { kNone, kFault, kShortage, kStall };

  template <class Check>
  bool holds(Claim claim, const RunSetup& setup, const Check& check) {
    if (only_.value_or(claim) != claim) return true;
    Complaint complaint = check();
    if (complaint) mismatch_ = Mismatch{claim, to_flags(setup), std::move(*complaint)};
    return !complaint;
  }
  [[nodiscard]] bool is_small_enough_to_order() const;
  const Verdict& verdict_for(const Arch& arch, Runtime runtime);
  const Verdict& verdict_for(const RunSetup& setup) {
    return verdict_for(*setup.arch, setup.options.runtime);
  }
  Observation observe(RigWorker& worker, Subject& subject, const PlannedRun& run,
                      const RigWorker::Launch& launch = {});

  bool examine_run(const PlannedRun& run);
  bool examine_trace(const RunSetup& setup, const Image& image, const Observation& seen);
  Complaint check_order_once(const RunSetup& setup, const Image& image);
  [[nodiscard]] Complaint compare(const Side& first, const Side& second) const;
  Complaint check_parity(const RunSetup& setup, const Observation& seen, const Image* image);
  void blame_any_race();

  // In interruptions.cpp.
  Cause cause_of_end(const PlannedRun& run, const Observation& seen);
  Complaint check_faults_took_effect(const PlannedRun& run, const Observation& seen);
  Complaint check_rings(const PlannedRun& run, const Observation& seen, Cause cause);
  // The same run with no fault, and with room in its rings.
  [[nodiscard]] PlannedRun undisturbed(PlannedRun run) const;

  // In costly_claims.cpp.
  Complaint check_costly(Claim claim, const PlannedRun& run);
  Complaint check_right(RigWorker& worker, const PlannedRun& run,
                        const RigWorker::Launch& launch = {});
  Complaint check_recovery(const PlannedRun& run);
  Complaint check_history(PlannedRun run);
  Complaint check_round_trip(const PlannedRun& run);
  Complaint check_repetition(PlannedRun run);
  Complaint check_submission(PlannedRun run);
  Complaint check_graph_reuse(PlannedRun run);
  Complaint check_inlining(PlannedRun run);

  Rig& rig_;
  const Trial& trial_;
  const Program& program_;
  std::optional<Claim> only_;
  std::optional<std::size_t> chip_difference_;
  std::vector<bool> excused_;  // By row of allowed_differences().
  struct Judged {
    const Arch* arch;
    Runtime runtime;
    Verdict verdict;
  };
  std::deque<Judged> verdicts_;
  Lowering lowering_;
  RingModel model_;
  Subject subject_;
  std::optional<Conflicts> conflicts_;
  std::vector<std::pair<const Verdict*, Runtime>> orders_checked_;
  std::vector<Side> sides_;  // The first of each chip and runtime.
  std::optional<Mismatch> mismatch_;
};

}  // namespace lockstep::props
