#pragma once

#include <span>

#include "runtime/build/recorder.h"
#include "runtime/schedule/stream_state.h"

namespace lockstep {

// Copies the last task of a recorder's image into a ring. The copy refers to nothing that the
// recorder may forget. Borrows everything.
struct TaskCopy {
  const OwnedImage& image;
  std::span<const KernelSpec* const> kernels;
  const TaskSink::Task& task;
  std::span<const StreamedId> producers;
  // As in the trace.
  std::uint32_t number;
  // For a graph call.
  const Linkage* callee = nullptr;
  std::byte* callee_heap = nullptr;
  std::uint32_t first_node_number = 0;

  // A multiple of 8.
  [[nodiscard]] std::uint64_t bytes() const;
  // `addresses` has one for each buffer of the image.
  StreamedTask& write(std::byte* storage, std::span<std::byte* const> addresses) const;
};

}  // namespace lockstep
