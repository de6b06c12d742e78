// What the actors of one execution share.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "runtime/packet/validate.h"
#include "runtime/schedule/core_set.h"
#include "runtime/schedule/handshake.h"
#include "runtime/schedule/trace.h"

namespace lockstep {

inline constexpr std::uint32_t kMaxSchedulers = kMaxAicpuThreads - 1;

// The next block to hand out from a ready queue. It only ever moves forward.
struct alignas(std::uint64_t) QueueHead {
  std::uint32_t entry;
  std::uint32_t block;

  friend bool operator==(const QueueHead&, const QueueHead&) = default;
};

// The start of a slot's state region. Results return through tensor arguments, never through here.
struct SharedHeader {
  // Set once, by the first actor to fail. On its own line, since every core reads it.
  alignas(kCacheLine) Shared<std::uint32_t> failed;
  // Written by the resolver: when every task has retired, and how many the host may count.
  alignas(kCacheLine) Shared<std::uint32_t> done;
  Shared<std::uint32_t> completed;
  // Ready queues, per shape: the resolver appends, and any scheduler claims.
  std::array<Shared<std::uint32_t>, kTaskShapes> ready_tails;
  alignas(kCacheLine) std::array<Shared<QueueHead>, kTaskShapes> ready_heads;
  // Finished queues, per scheduler: it appends, and the resolver reads.
  alignas(kCacheLine) std::array<Shared<std::uint32_t>, kMaxSchedulers> finished_tails;
};

struct ReadyEntry {
  std::uint32_t task;
  std::uint32_t blocks;
};

// Set up by the resolver when it first meets the task, so a restore does no work per task.
struct TaskState {
  static constexpr std::uint32_t kRetired = kNoIndex - 1;

  // A list of the tasks that wait for this one, or kRetired.
  std::uint32_t first_waiter;
  std::uint32_t next_waiter;
  // The task waits on one producer at a time; this many are not yet known to have retired.
  std::uint32_t producers_left;
  Shared<std::uint32_t> fins_left;
};

static_assert(sizeof(SharedHeader) == 256 && offsetof(SharedHeader, done) == 64 &&
              offsetof(SharedHeader, completed) == 68 &&
              offsetof(SharedHeader, ready_tails) == 72 &&
              offsetof(SharedHeader, ready_heads) == 128 &&
              offsetof(SharedHeader, finished_tails) == 192);
static_assert(sizeof(QueueHead) == 8 && offsetof(QueueHead, block) == 4);
static_assert(sizeof(ReadyEntry) == 8 && offsetof(ReadyEntry, blocks) == 4);
static_assert(sizeof(TaskState) == 16 && offsetof(TaskState, next_waiter) == 4 &&
              offsetof(TaskState, producers_left) == 8 && offsetof(TaskState, fins_left) == 12);

// Where the arrays of a state region lie. Each queue holds every task that can enter it, so none
// can overflow.
struct StateLayout {
  std::uint64_t buffers;
  std::uint64_t tasks;
  std::array<std::uint64_t, kTaskShapes> ready;
  std::array<std::uint64_t, kMaxSchedulers> finished;
  std::uint64_t bytes;

  StateLayout(const Census& census, const Arch& arch);
};

struct BlockFailure {
  Payload payload;
  Error error;
};

struct RunState {
  Image image;
  LinkedKernels kernels;
  std::uint64_t kernel_timeout_ns = 0;
  // One trace per core, or none.
  std::span<Trace> traces;

  // In the slot's state region.
  SharedHeader* header = nullptr;
  std::span<std::byte*> buffers;
  std::span<TaskState> tasks;
  std::array<std::span<ReadyEntry>, kTaskShapes> ready;
  std::array<std::span<std::uint32_t>, kMaxSchedulers> finished;

  // Bit n is set when some task has shape n.
  std::uint32_t shapes_in_use = 0;
  // Written by whoever sets `header->failed`, and read when all is quiet.
  std::optional<BlockFailure> failure;

  // Points into `region`, whatever it held before, and readies it for an execution. The caller
  // fills `buffers`.
  void restore(std::byte* region, const Census& census, const Arch& arch);
};

}  // namespace lockstep
