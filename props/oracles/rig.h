#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "props/oracles/differences.h"
#include "props/oracles/plan.h"

namespace lockstep::props {

class RigWorker;

// One long-lived worker per chip, and the oracles. Programs must be small enough for the
// interpreter. Use it from one thread at a time.
class Rig {
 public:
  explicit Rig(const RigOptions& options = {});
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig();

  // Makes the trial's runs, and returns the first broken claim. With `only`, judges just that one.
  [[nodiscard]] std::optional<Mismatch> examine(Trial trial,
                                                std::optional<Claim> only = std::nullopt);
  // The same for a thorough trial drawn from the seed, and for a sampled one.
  [[nodiscard]] std::optional<Mismatch> examine(const Program& program, std::uint64_t seed,
                                                std::optional<Claim> only = std::nullopt);
  [[nodiscard]] std::optional<Mismatch> sample(Program program, std::uint64_t seed,
                                               std::optional<Claim> only = std::nullopt);

  // The last few trials, which is usually enough to show the latest mismatch again.
  [[nodiscard]] Case recent_case() const { return {recent_.begin(), recent_.end()}; }

  [[nodiscard]] std::uint64_t programs_tried() const { return programs_; }
  // Runs that succeeded; a refused program has none.
  [[nodiscard]] std::uint64_t schedules_tried() const { return schedules_; }
  // For each of allowed_differences(), the programs on which it excused a difference.
  [[nodiscard]] std::span<const std::uint64_t> excuses_used() const { return excuses_; }
  // The rare paths that its seeded runs have taken.
  [[nodiscard]] const Probes& probes() const { return probes_; }
  // Of the latest run.
  [[nodiscard]] const ScheduleLog& schedule_log() const { return schedule_log_; }

 private:
  class Examination;

  static constexpr std::size_t kTrialsKept = 16;

  RigWorker& worker_for(const Arch& arch, bool renew = false);

  RigOptions options_;
  std::vector<std::unique_ptr<RigWorker>> workers_;  // Each is made when first needed.
  std::deque<Trial> recent_;
  std::uint64_t programs_ = 0;
  std::uint64_t schedules_ = 0;
  std::vector<std::uint64_t> excuses_;
  Probes probes_;
  ScheduleLog schedule_log_;
};

// On a new rig, up to the first mismatch.
[[nodiscard]] std::optional<Mismatch> examine_case(Case trials);

// "mailbox-full, ring-grew", or "none".
[[nodiscard]] std::string probes_never_reached(const Probes& reached);

}  // namespace lockstep::props
