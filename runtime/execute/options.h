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
  // A block that runs longer, without a barrier, fails the run when it returns. Simulated time, if
  // seeded.
  std::chrono::nanoseconds kernel_timeout = std::chrono::seconds(60);
  // Fills the memory that the run finds undefined with bytes drawn from this seed.
  std::optional<std::uint64_t> poison;
  bool trace = false;
};

// How a run used Graph Execution.
struct GraphCounters {
  // Graph calls, at any depth, that ran their body to make a Definition, and that found one.
  std::uint32_t records = 0;
  std::uint32_t hits = 0;
  // Tasks of the top level. A graph call takes one, and its nodes take none.
  std::uint32_t slots = 0;
  // Copied to the device: the packet without its Definitions, and those that were not there yet.
  std::uint64_t image_bytes_uploaded = 0;
  std::uint64_t definition_bytes_uploaded = 0;
};

struct RunReport {
  // Kernel tasks, dummies and graph calls of the top level. Allocating counts for nothing.
  std::uint32_t completed = 0;
  // Empty unless asked for.
  Trace trace;
  GraphCounters counters;
};

}  // namespace lockstep
