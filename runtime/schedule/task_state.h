// A task on the device, and the records that give it meaning.
#pragma once

#include <cstddef>

#include "runtime/packet/linkage.h"
#include "runtime/schedule/shared.h"

namespace lockstep {

struct Frame;

// Set up when a task is first met, expanded or streamed, so a restore does no work per task. From
// then on only the resolver touches what is not Shared or constant, apart from `next` while the
// task is with the schedulers.
struct TaskState {
  const TaskRecord* record;
  Frame* frame;
  // A list of the tasks that wait for this one; itself once it has retired.
  TaskState* first_waiter;
  // In whichever list holds it.
  TaskState* next;
  // The task waits on one producer at a time; this many are not yet known to have retired.
  std::uint32_t producers_left;
  // As in the trace.
  std::uint32_t number;
  // FINs and completion conditions still to come.
  Shared<std::uint32_t> signals_left;
  // Kernels that have come to a barrier, over all its rounds.
  Shared<std::uint32_t> arrivals;

  void start(const TaskRecord& task, Frame& in_frame, std::uint32_t numbered) {
    record = &task;
    frame = &in_frame;
    first_waiter = nullptr;
    producers_left = task.edge_count;
    number = numbered;
  }
  // Before its first block is dispatched.
  void arm(std::uint32_t kernels) {
    signals_left.initialize(kernels);
    arrivals.initialize(0);
  }
  [[nodiscard]] bool is_retired() const { return first_waiter == this; }
};

// Where the parts of a frame lie. Those of its calls follow them, at the distances that the linkage
// gives.
struct FramePlace {
  TaskState* tasks;
  std::byte** buffers;
  ScalarRecord* boundary_scalars;
  std::byte* heap;
  std::uint32_t first_number;
};

// One expansion of an image: a packet's own, or a graph call's. A streamed task has a frame to
// itself, with no image.
struct Frame {
  // What its task records index.
  const ArgRecord* args;
  const ScalarRecord* scalars;
  const LayoutRecord* layouts;
  const KernelSpec* const* kernels;
  FramePlace place;

  // Both are null for a streamed task.
  const Linkage* linkage;
  const LinkedImage* code;
  // The graph task that it stands for, or null.
  TaskState* call;
  // The nodes that wait for no other.
  TaskState* first_root;
  Frame* next_to_expand;
  Frame* next_to_start;
  // Not yet retired; kNoIndex until the frame is fully expanded.
  std::uint32_t nodes_left;
  // The one that expands it.
  std::uint32_t scheduler;

  [[nodiscard]] static Frame of(const Linkage& linkage, const LinkedImage& code,
                                const FramePlace& place, TaskState* call);

  // Lays out the frames of the linkage's root from `cursor` on, and readies the first.
  static Frame& carve(std::byte*& cursor, const Linkage& linkage, std::byte* heap,
                      std::uint32_t first_number, TaskState* call);
  // What that takes.
  [[nodiscard]] static std::uint64_t bytes_for(const Census& census);

  [[nodiscard]] bool is_streamed() const { return code == nullptr; }
  [[nodiscard]] std::span<const ArgRecord> args_of(const TaskRecord& task) const {
    return {args + task.first_arg, task.arg_count};
  }
  [[nodiscard]] std::span<const ScalarRecord> scalars_of(const TaskRecord& task) const {
    return {scalars + task.first_scalar, task.scalar_count};
  }
  [[nodiscard]] DType dtype_of(const ArgRecord& arg) const {
    return layouts[arg.layout()].layout.dtype;
  }
  [[nodiscard]] std::byte* address_of(const ArgRecord& arg) const {
    return place.buffers[arg.buffer] + std::size_t{arg.offset} * element_bytes(dtype_of(arg));
  }

  // Points its temporaries into its heap.
  void place_temporaries() const;
  // Makes them live, with their initial values. The heap may be another call's before and after.
  void begin_temporaries() const;
  void mark_temporaries_live() const;
};

static_assert(sizeof(TaskState) == 48 && sizeof(Frame) == 128);

// The frame that a graph task expands into.
[[nodiscard]] Frame& callee_frame(const TaskState& call);

// Repeats one element over all of `bytes`.
void fill_elements(std::span<std::byte> bytes, std::uint64_t bits, DType dtype);

}  // namespace lockstep
