#pragma once

#include <optional>
#include <string>
#include <vector>

#include "props/oracles/differences.h"
#include "props/program/program.h"
#include "props/run/setup.h"

namespace lockstep::props {

// What the harness claims of every program, valid or not.
enum class Claim : std::uint8_t {
  // Each run gives the interpreter's result or refusal, and a refusal leaves the caller's tensors.
  kSequentialMeaning,
  // The inferred order is the closure of the conflicts. Tried up to kMostTasksForOrder tasks.
  kExactOrder,
  // Each run's trace obeys the device's rules.
  kLawfulExecution,
  // All chips and executors give the same bytes, verdict and count, and the same packet, except
  // where allowed_differences() lets chips differ.
  kParity,
  // A worker with a past gives what a new one gives, on other garbage.
  kNoHistory,
  // A packet survives being stored, decoded and encoded again, and runs to the same result.
  kPacketRoundTrip,
  // With its calls inlined it gives the same, on each chip and with each number of schedulers.
  kInvisibleGraphs,
  // Its calls are recorded once and then found again, and each takes one slot.
  kGraphReuse,
  // Never tried by itself. It takes the blame when results differ and the program has a race.
  kNoRace,
};

// For example "exact-order".
[[nodiscard]] std::string_view name_of(Claim claim);

struct Mismatch {
  Claim claim;
  // The run that showed it, as flags of `lockstep run`.
  std::string flags;
  std::string detail;
};

[[nodiscard]] std::string to_string(const Mismatch& mismatch);

struct RigOptions {
  // Seeded runs per chip.
  std::uint32_t schedules = 2;
  // Adds a run per chip on the threaded executor, whose schedule no seed replays.
  std::optional<std::uint32_t> threads = 2;
  // 0 draws a split for each run.
  std::uint32_t aicpu_threads = 0;
  std::chrono::nanoseconds kernel_timeout = RunOptions().kernel_timeout;
};

// The runs that a seed stands for, chip by chip.
[[nodiscard]] std::vector<RunSetup> draw_setups(std::uint64_t seed, const RigOptions& options);

// One long-lived worker per chip, and the oracles. Use it from one thread at a time.
class Rig {
 public:
  explicit Rig(const RigOptions& options = {});

  // Runs the program under each of draw_setups(seed), and returns the first broken claim. With
  // `only`, tries just that one. The program must be small enough for the interpreter.
  [[nodiscard]] std::optional<Mismatch> examine(const Program& program, std::uint64_t seed,
                                                std::optional<Claim> only = std::nullopt);

  [[nodiscard]] std::uint64_t programs_tried() const { return programs_; }
  // Executions; a refused program has none.
  [[nodiscard]] std::uint64_t schedules_tried() const { return schedules_; }
  // For each of allowed_differences(), the programs on which it excused a difference.
  [[nodiscard]] std::span<const std::uint64_t> excuses_used() const { return excuses_; }

 private:
  class Examination;

  RigOptions options_;
  std::vector<Worker> workers_;
  std::uint64_t programs_ = 0;
  std::uint64_t schedules_ = 0;
  std::vector<std::uint64_t> excuses_;
};

}  // namespace lockstep::props
