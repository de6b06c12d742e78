// What validation learns about a packet: how its names resolve, and what running it takes.
#pragma once

#include <span>

#include "runtime/base/small_vector.h"
#include "runtime/kernel/table.h"
#include "runtime/packet/image_bytes.h"
#include "runtime/packet/task_shape.h"

namespace lockstep {

// What an image takes with all its calls expanded, counted from its records, never from its claims.
// Each expansion of an image, the packet's own included, is a frame.
struct Census {
  // Joins and graph nodes included.
  std::uint32_t tasks = 0;
  std::uint32_t frames = 0;
  std::uint32_t buffers = 0;
  std::uint32_t boundary_scalars = 0;

  // The image's own tasks, without joins.
  std::uint32_t slots = 0;
  // That the widest sync_start task needs at once.
  std::uint32_t clusters = 0;
};

// A frame's tasks, buffers and scalars come first, and then those of each call's frames in order.
// These are a call's distances from its caller's first.
struct LinkedCall {
  // An index into Linkage::images.
  std::uint32_t callee;
  std::uint32_t first_task;
  std::uint32_t first_frame;
  std::uint32_t first_buffer;
  std::uint32_t first_scalar;
};

// A Definition, or, with a null header, the packet's own image.
struct LinkedImage : DefinitionView {
  Census census;
  // Where its entries start in the Linkage.
  std::uint32_t first_kernel = 0;
  std::uint32_t first_call = 0;

  [[nodiscard]] std::uint32_t scalar_count() const {
    return header == nullptr ? 0 : header->scalar_count;
  }
};

// Borrows the packet's bytes and a KernelTable's specs.
struct Linkage {
  // The Definitions in the packet's order, and last the packet's own image.
  SmallVector<LinkedImage, 4> images;
  // Null for a name that is not registered.
  SmallVector<const KernelSpec*, 64> kernels;
  SmallVector<LinkedCall, 64> calls;

  [[nodiscard]] const LinkedImage& root() const { return images.values().back(); }
  [[nodiscard]] std::span<const LinkedImage> definitions() const {
    return images.values().first(images.size() - 1);
  }
  [[nodiscard]] std::span<const KernelSpec* const> kernels_of(const LinkedImage& image) const {
    return kernels.values().subspan(image.first_kernel, image.image.kernels.size());
  }
  [[nodiscard]] const LinkedCall& call_of(const LinkedImage& caller, const TaskRecord& task) const {
    return calls[caller.first_call + task.call()];
  }
  [[nodiscard]] const LinkedImage& callee_of(const LinkedImage& caller,
                                             const TaskRecord& task) const {
    return images[call_of(caller, task).callee];
  }
};

}  // namespace lockstep
