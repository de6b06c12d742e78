// What the actors of one execution share.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "runtime/base/probes.h"
#include "runtime/execute/options.h"
#include "runtime/packet/linkage.h"
#include "runtime/schedule/copy_engine.h"
#include "runtime/schedule/core_set.h"
#include "runtime/schedule/handshake.h"
#include "runtime/schedule/mailbox.h"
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
  using PerScheduler = std::array<Shared<std::uint32_t>, kMaxSchedulers>;

  // Set once, by the first actor to fail. On its own line, since every core reads it.
  alignas(kCacheLine) Shared<std::uint32_t> failed;
  // Written by the resolver: when every task has retired, and how many the host may count.
  alignas(kCacheLine) Shared<std::uint32_t> done;
  Shared<std::uint32_t> completed;
  // Ready queues: the resolver appends, and any scheduler claims.
  std::array<Shared<std::uint32_t>, kReadyQueues> ready_tails;
  alignas(kCacheLine) std::array<Shared<QueueHead>, kReadyQueues> ready_heads;
  // Each scheduler appends to its finished queue, and the resolver reads.
  alignas(kCacheLine) PerScheduler finished_tails;
  // The resolver appends graph calls to these, and each scheduler reads its own.
  alignas(kCacheLine) PerScheduler prepare_tails;
  PerScheduler graph_ready_tails;
};

struct ReadyEntry {
  std::uint32_t task;
  std::uint32_t blocks;
  std::uint32_t lane_mask;
};

// An entry of a finished queue is a task, or this bit and a frame whose nodes may now start.
inline constexpr std::uint32_t kActivatedFrame = 1U << 31;

// Set up when the resolver first meets a task or a scheduler expands a node, so a restore does no
// work per task. From then on only the resolver touches what is not Shared or constant.
struct TaskState {
  static constexpr std::uint32_t kRetired = kNoIndex - 1;

  const TaskRecord* record;
  std::uint32_t frame;
  // A list of the tasks that wait for this one, or kRetired.
  std::uint32_t first_waiter;
  std::uint32_t next_waiter;
  // The task waits on one producer at a time; this many are not yet known to have retired.
  std::uint32_t producers_left;
  // FINs and completion conditions still to come.
  Shared<std::uint32_t> signals_left;
  // Kernels that have come to a barrier, over all its rounds.
  Shared<std::uint32_t> arrivals;

  void start(const TaskRecord& task, std::uint32_t in_frame) {
    record = &task;
    frame = in_frame;
    first_waiter = kNoIndex;
    producers_left = task.edge_count;
  }
};

// One expansion of an image. Frame 0 is the packet's own, and each other is one graph call.
struct Frame {
  const LinkedImage* code;
  const KernelSpec* const* kernels;
  std::byte** buffers;
  ScalarRecord* boundary_scalars;
  std::byte* heap;
  std::uint32_t first_task;
  // The graph task that it stands for.
  std::uint32_t call;
  // Not yet retired; kNoIndex until the frame is fully expanded.
  std::uint32_t nodes_left;
  // The nodes that wait for no other, listed through `next_waiter`.
  std::uint32_t first_root;

  [[nodiscard]] std::byte* address_of(const ArgRecord& arg) const {
    return buffers[arg.buffer] +
           std::size_t{arg.offset} * element_bytes(code->image.buffers[arg.buffer].dtype);
  }
  // Points its temporaries into its heap.
  void place_temporaries() const;
  // Gives them their initial values. The heap may be another call's until this one is ready.
  void fill_temporaries() const;
};

static_assert(sizeof(SharedHeader) == 320 && offsetof(SharedHeader, done) == 64 &&
              offsetof(SharedHeader, completed) == 68 &&
              offsetof(SharedHeader, ready_tails) == 72 &&
              offsetof(SharedHeader, ready_heads) == 128 &&
              offsetof(SharedHeader, finished_tails) == 192 &&
              offsetof(SharedHeader, prepare_tails) == 256 &&
              offsetof(SharedHeader, graph_ready_tails) == 284);
static_assert(sizeof(QueueHead) == 8 && offsetof(QueueHead, block) == 4);
static_assert(sizeof(ReadyEntry) == 12 && sizeof(TaskState) == 32 && sizeof(Frame) == 56);

// The arrays of a state region. Each queue holds all that can enter it, so none can overflow.
struct StateArrays {
  SharedHeader* header = nullptr;
  std::span<std::byte*> buffers;
  std::span<ScalarRecord> boundary_scalars;
  std::span<Frame> frames;
  std::span<TaskState> tasks;
  std::array<std::span<ReadyEntry>, kReadyQueues> ready;
  std::array<std::span<std::uint32_t>, kMaxSchedulers> finished;
  std::array<std::span<std::uint32_t>, kMaxSchedulers> prepare;
  std::array<std::span<std::uint32_t>, kMaxSchedulers> graph_ready;

  [[nodiscard]] static std::uint64_t bytes_for(const Census& census, const Arch& arch);
};

struct TaskFailure {
  std::uint32_t task;
  std::optional<std::uint32_t> block;
  Error error;
};

struct RunState : StateArrays {
  explicit RunState(const Arch& chip) : arch(chip) {}

  const Arch& arch;
  const Linkage* linkage = nullptr;
  // Counts executions.
  std::uint64_t number = 0;
  std::uint64_t kernel_timeout_ns = 0;
  const KernelWrapper* kernel_wrapper = nullptr;
  Probes probes;
  // One trace per core, or none.
  std::span<Trace> traces;
  // Bit n is set when some task enters ready queue n.
  std::uint32_t queues_in_use = 0;
  // Written by whoever sets `header->failed`, and read when all is quiet.
  std::optional<TaskFailure> failure;
  CopyEngine copy_engine;
  Mailbox mailbox;

  // Points into `region`, whatever it held before, and readies frame 0, but for the addresses of
  // the run's arguments.
  void restore(std::byte* region, std::byte* heap, const Linkage& linked);

  // The first error wins.
  template <Environment Env>
  void fail(Env& env, TaskFailure why) {
    if (env.replace(header->failed, 0, 1)) failure = std::move(why);
  }
  template <Environment Env>
  bool has_failed(Env& env) {
    return env.load(header->failed) != 0;
  }

  // Counts one FIN or condition, and says whether it was the task's last.
  template <Environment Env>
  bool signal(Env& env, std::uint32_t task) {
    // The last has no one left to race with.
    Shared<std::uint32_t>& left = tasks[task].signals_left;
    return env.load(left) == 1 || env.decrement(left) == 0;
  }

  // The frame that a graph task expands into.
  [[nodiscard]] std::uint32_t frame_of_call(std::uint32_t task) const {
    const TaskState& state = tasks[task];
    return state.frame + linkage->call_of(*frames[state.frame].code, *state.record).first_frame;
  }
};

}  // namespace lockstep
