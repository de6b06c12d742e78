#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "runtime/schedule/trace.h"

namespace lockstep {

// How to execute one run. None of it changes the result of a run that succeeds.
struct RunOptions {
  // Selects the seeded executor, and its schedule.
  std::optional<std::uint64_t> seed;
  // Host threads for the threaded executor, the caller's included. 0 picks one per hardware thread,
  // up to 8.
  std::uint32_t threads = 0;
  // The schedulers plus the resolution thread, from 2 to the chip's maximum. 0 picks the maximum.
  std::uint32_t aicpu_threads = 0;
  // A block that takes longer fails the run when it returns. Simulated time, if seeded.
  std::chrono::nanoseconds kernel_timeout = std::chrono::seconds(60);
  // Fills the memory that the run finds undefined with bytes drawn from this seed.
  std::optional<std::uint64_t> poison;
  bool trace = false;
};

struct RunReport {
  // Submitted tasks that completed. Allocating a temporary counts for nothing.
  std::uint32_t completed = 0;
  // Empty unless asked for.
  Trace trace;
};

}  // namespace lockstep
