// What the actors of one execution share.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <optional>
#include <span>

#include "runtime/base/probes.h"
#include "runtime/execute/activity.h"
#include "runtime/execute/options.h"
#include "runtime/schedule/copy_engine.h"
#include "runtime/schedule/core_set.h"
#include "runtime/schedule/handshake.h"
#include "runtime/schedule/mailbox.h"
#include "runtime/schedule/ready_queue.h"
#include "runtime/schedule/stream_state.h"

namespace lockstep {

inline constexpr std::uint32_t kMaxSchedulers = kMaxAicpuThreads - 1;
inline constexpr std::uint32_t kBerthsPerScheduler = 2;

// See early_dispatch.h.
struct alignas(std::uint32_t) BerthState {
  enum Phase : std::uint16_t { kEmpty, kOffered, kHeld, kRung };

  Phase phase;
  std::uint16_t lane_mask;

  friend bool operator==(const BerthState&, const BerthState&) = default;
};
struct Berth {
  Shared<BerthState> state;
  StreamedTask* task;
};

// In `queues_in_use`, after the ready queues' bits.
inline constexpr std::uint32_t kGraphsInUse = 1U << kReadyQueues;
inline constexpr std::uint32_t kBerthsInUse = kGraphsInUse << 1;

// The start of a run's state region. Results return through tensor arguments, never through here.
struct SharedHeader {
  // Set once, by the first actor to fail. Every core reads this line.
  alignas(kCacheLine) Shared<std::uint64_t> failed;
  // Written by the resolver: a bit for each queue that it has used, how many tasks the host may
  // count, and whether all that it has met have retired.
  alignas(kCacheLine) Shared<std::uint32_t> queues_in_use;
  Shared<std::uint32_t> completed;
  Shared<std::uint32_t> done;
  Shared<std::uint32_t> early_dispatches;
  // From the schedulers to the resolver.
  HandoffList<TaskState, &TaskState::next> finished;
  HandoffList<Frame, &Frame::next_to_start> activated;
  // From the resolver to each scheduler.
  std::array<HandoffList<Frame, &Frame::next_to_expand>, kMaxSchedulers> to_expand;
  std::array<HandoffList<Frame, &Frame::next_to_start>, kMaxSchedulers> to_activate;
  std::array<Berth, std::size_t{kMaxSchedulers} * kBerthsPerScheduler> berths;
};

static_assert(sizeof(SharedHeader) == 448 && offsetof(SharedHeader, queues_in_use) == 64 &&
              offsetof(SharedHeader, completed) == 68 && offsetof(SharedHeader, done) == 72 &&
              offsetof(SharedHeader, early_dispatches) == 76 &&
              offsetof(SharedHeader, finished) == 80 && offsetof(SharedHeader, activated) == 88 &&
              offsetof(SharedHeader, to_expand) == 96 &&
              offsetof(SharedHeader, to_activate) == 152 && offsetof(SharedHeader, berths) == 208);
static_assert(sizeof(Berth) == 16 && offsetof(Berth, task) == 8);

// The size of a packet's state region, and of the headers of a streamed run.
[[nodiscard]] std::uint64_t state_bytes_for(const Census& census);
inline constexpr std::uint64_t kStreamStateBytes = sizeof(SharedHeader) + sizeof(StreamHeader);

struct TaskFailure {
  const TaskState* task;
  std::optional<std::uint32_t> block;
  Error error;
};

struct RunState {
  explicit RunState(const Arch& chip) : arch(chip) {}

  const Arch& arch;
  SharedHeader* header = nullptr;
  // One of these is null: the frame of a packet's own image, or the rings.
  Frame* root = nullptr;
  StreamHeader* stream = nullptr;
  // Counts executions.
  std::uint64_t number = 0;
  std::uint64_t kernel_timeout_ns = 0;
  const KernelWrapper* kernel_wrapper = nullptr;
  // Whether ASan is told when a call is done with its heap.
  bool ends_temporaries = false;
  // One trace per core, or none.
  std::span<Trace> traces;
  // Null below TraceLevel::kActivity. Each list in it has one actor that appends to it.
  Activity* activity = nullptr;
  std::atomic<bool> activity_is_incomplete = false;
  // Written by whoever sets `header->failed`, and read when all is quiet.
  std::optional<TaskFailure> failure;
  CopyEngine copy_engine;
  Mailbox mailbox;
  std::array<ReadyQueue, kReadyQueues> ready;
  // Kept from run to run.
  std::array<std::atomic<bool>, Probes().size()> probes{};

  // Both point into `region`, whatever it held before. The first readies the root frame, but for
  // the addresses of the run's arguments, and the second leaves the rings' slots and sizes unset.
  void restore(std::byte* region, std::byte* heap, const Linkage& linked);
  void restore_for_streaming(std::byte* region);

  // The first error wins.
  template <Environment Env>
  void fail(Env& env, TaskFailure why) {
    if (!env.replace(header->failed, 0, 1)) return;
    if (activity != nullptr) activity->failed_task = why.task->number;
    failure = std::move(why);
  }
  template <Environment Env>
  bool has_failed(Env& env) {
    return env.load(header->failed) != 0;
  }

  // To one of the activity's lists. An actor cannot throw, and the run need not fail.
  template <class Event>
  [[gnu::noinline]] void log(std::vector<Event>& events, const Event& event) noexcept {
    try {
      events.push_back(event);
    } catch (const std::bad_alloc&) {
      activity_is_incomplete.store(true, std::memory_order_relaxed);
    }
  }
  [[nodiscard]] bool has_pmu() const { return activity != nullptr && !activity->pmu.empty(); }

  void reach(Probe probe) {
    std::atomic<bool>& reached = probes[std::to_underlying(probe)];
    if (!reached.load(std::memory_order_relaxed)) reached.store(true, std::memory_order_relaxed);
  }

 private:
  void reset(std::byte* region);
};

// Counts one FIN or condition, and says whether it was the task's last.
template <Environment Env>
bool signal(Env& env, TaskState& task) {
  // The last has no one left to race with.
  return env.load(task.signals_left) == 1 || env.decrement(task.signals_left) == 0;
}

}  // namespace lockstep
