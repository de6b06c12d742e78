// Draws how a program is run. One seed gives the same runs on every machine.
#pragma once

#include "props/oracles/trial.h"

namespace lockstep::props {

struct RigOptions {
  // Seeded runs per chip and runtime, in a thorough trial.
  std::uint32_t schedules = 2;
  // Adds runs on the threaded executor, whose schedule no seed replays.
  std::optional<std::uint32_t> threads = 2;
  // 0 draws a split for each run.
  std::uint32_t aicpu_threads = 0;
  std::chrono::nanoseconds kernel_timeout = RunOptions().kernel_timeout;
  // Empty for both.
  std::optional<Runtime> runtime;
  // Empty draws them for each run, mostly just large enough for the program.
  std::optional<RingSizes> rings;
};

enum class Effort : std::uint8_t {
  // Every claim, on every chip, runtime and executor.
  kThorough,
  // One seeded run per chip and runtime, which has room in its rings. The other runs and the costly
  // claims are each drawn for a share of the programs.
  kSampled,
};

[[nodiscard]] Trial draw_trial(Program program, std::uint64_t seed, const RigOptions& options,
                               Effort effort);

// Plain host-built runs, chip by chip, for what is not a Program.
[[nodiscard]] std::vector<RunSetup> draw_setups(std::uint64_t seed, const RigOptions& options);

}  // namespace lockstep::props
