#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>

#include "runtime/execute/rings.h"
#include "runtime/execute/schedule.h"
#include "runtime/schedule/trace.h"

namespace lockstep {

struct KernelSpec;

enum class Runtime : std::uint8_t {
  // host_build_graph: the orchestration ends before any task starts.
  kHostBuilt,
  // tensormap_and_ringbuffer: it runs beside its tasks, in the bounded memory of the rings.
  kStreaming,
};

// What a traced run records. Each level adds to the one before.
enum class TraceLevel : std::uint8_t {
  kBlocks,
  // The control threads' phases, and each task's completion. The schedule stays the same.
  kActivity,
  // Each block's counters. Some chips then queue no block behind another, so the schedule changes.
  kPmu,
};

// Runs one block in the kernel's place, and normally calls `kernel.function(context)`. It may throw
// as a kernel may. `task` is numbered as number_in_image() explains.
using KernelWrapper =
    std::function<void(std::uint32_t task, const KernelSpec& kernel, const KernelContext& context)>;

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
  // Under the streaming runtime this also keeps the whole graph, so memory grows with the run.
  bool trace = false;
  Runtime runtime = Runtime::kHostBuilt;
  // For the streaming runtime. Each size is at least 1, and need not be a power of two.
  RingSizes rings = each_ring(kDefaultRing);
  // Anything but the default needs a seed.
  Schedule schedule;
  KernelWrapper kernel_wrapper;
  // Only with `trace`. Worker::last_trace() gives what the higher levels add.
  TraceLevel trace_level = TraceLevel::kBlocks;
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
  // A host-built run uses one ring, which holds all of it.
  RingUse rings;
  // Empty unless a streamed run is traced.
  std::vector<ScopeEvent> scopes;
  // Tasks that started on cores which were set aside for them.
  std::uint32_t early_dispatches = 0;
};

}  // namespace lockstep
