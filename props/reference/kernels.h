// What each kernel accepts and computes, one element at a time.
#pragma once

#include <span>

#include "props/program/signature.h"
#include "props/reference/memory.h"
#include "runtime/base/error.h"

namespace lockstep::props {

// A kernel task of sound form, with its names and queries resolved. It borrows all of them.
struct Launch {
  const KernelTask* task;
  std::int64_t blocks;
  std::span<const Place> args;
  std::span<const Scalar> scalars;

  [[nodiscard]] Kernel kernel() const { return signature_of(*task)->kernel; }
};

// Judges all that does not depend on the arguments' views: kernels, lanes, counts and blocks. Fails
// with kInvalidProgram or kSyncStartTooWide.
[[nodiscard]] Status check_form(const KernelTask& task, std::uint32_t clusters);

// Whether the arguments suit the kernel. Fails with kInvalidProgram.
[[nodiscard]] Status check_fit(const Launch& launch);

// For a launch that fits.
void execute(const Launch& launch, Memory& memory);

// Calls visit(position in the view, block) for each store of a stamp, in rising order.
template <class Visit>
void for_each_stamp(const Launch& launch, const Visit& visit) {
  const std::uint64_t base = launch.scalars[0].to_integer<std::uint64_t>().value_or(0);
  for (std::int64_t block = 0; block < launch.blocks; ++block) {
    for (const Lane lane : kLanes) {
      if (!launch.task->kernel_on(lane).empty()) visit(stamp_position(base, block, lane), block);
    }
  }
}

}  // namespace lockstep::props
