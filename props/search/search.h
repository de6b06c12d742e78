// The purely generative harness: programs and runs drawn from a seed, until one breaks a claim.
#pragma once

#include <algorithm>
#include <span>

#include "props/oracles/plan.h"
#include "props/search/finding.h"

namespace lockstep::props {

struct SearchOptions {
  std::uint64_t seed = 1;
  Seconds time{60};
  Seconds shrinking_time{4};
  RigOptions rig;
  // As in GeneratorOptions.
  std::uint32_t tasks = 0;
  // It ends after these, if its time is not up before.
  std::uint64_t programs = ~std::uint64_t{0};
};

struct SearchReport {
  std::uint64_t programs = 0;
  std::uint64_t schedules = 0;
  // In all programs, with the nodes of each call.
  std::uint64_t tasks = 0;
  // To the finding or the end, without the shrinking.
  Seconds time{};
  Seconds processor_time{};
  Probes probes;
  // Shrunk. It has no trial if the process died before the program was drawn.
  std::optional<Finding> finding;

  [[nodiscard]] double mean_tasks() const {
    return static_cast<double>(tasks) / static_cast<double>(programs);
  }
  // Programs for each second of processor time.
  [[nodiscard]] double rate() const {
    return static_cast<double>(programs) / std::max(processor_time.count(), 1e-6);
  }
};

// "30.2 tasks and 5.1 schedules a program, 4100 programs a second of processor time".
[[nodiscard]] std::string speed_text(const SearchReport& report);

// In a child process, which may crash or hang. Fails only if there can be none.
[[nodiscard]] Result<SearchReport> search(const SearchOptions& options);

// What fuzz_program makes of an input. It has only seeded runs.
[[nodiscard]] Trial trial_from_bytes(std::span<const std::uint8_t> bytes);

}  // namespace lockstep::props
