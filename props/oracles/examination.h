// The inside of Rig::examine.
#pragma once

#include <memory>

#include "props/oracles/results.h"
#include "props/oracles/rig.h"
#include "props/run/host_tensors.h"
#include "props/run/lowered_program.h"
#include "runtime/packet/packet.h"

namespace lockstep::props {

// One program on its way through the oracles.
class Rig::Examination {
 public:
  Examination(Rig& rig, const Program& program, std::optional<Claim> only);

  [[nodiscard]] std::optional<Mismatch> run(std::span<const RunSetup> setups, std::uint64_t seed);

 private:
  // A program that is ready to run.
  struct Subject {
    Subject(const Program& program, const KernelTable& kernels)
        : tensors(program), lowered(program, kernels) {}

    HostTensors tensors;
    LoweredProgram lowered;
    bool has_run = false;
  };

  // What one chip must give, and what its first run gave.
  struct Chip {
    const Arch* arch;
    std::shared_ptr<const Verdict> expected;
    RunResult result;
    Packet packet;
    Bytes definitions;
  };

  template <class Check>
  bool holds(Claim claim, const RunSetup& setup, const Check& check);
  [[nodiscard]] bool wants(Claim claim) const { return only_.value_or(claim) == claim; }
  [[nodiscard]] bool is_small_enough_to_order() const;

  Worker& worker_for(const Arch& arch);
  const Chip& chip_for(const Arch& arch);
  // From `packet`, if there is one.
  RunResult run_once(Subject& subject, Worker& worker, const RunOptions& options,
                     const Packet* packet = nullptr);

  bool examine_run(const RunSetup& setup);
  bool examine_inlining(const RunSetup& model);
  [[nodiscard]] Complaint compare(const Chip& first, const Chip& second) const;
  Complaint check_parity(const Chip& latest, bool is_first_on_chip);
  Complaint check_history(const RunSetup& setup);
  Complaint check_round_trip(const RunSetup& setup);
  Complaint check_graph_reuse(const RunSetup& setup);
  void blame_any_race();

  Rig& rig_;
  const Program& program_;
  std::optional<Claim> only_;
  std::optional<std::size_t> allowed_difference_;
  bool excused_ = false;
  Subject subject_;
  std::vector<Chip> chips_;  // Those that have run it.
  RunReport report_;         // Of the last run that succeeded.
  std::optional<Mismatch> mismatch_;
};

}  // namespace lockstep::props
