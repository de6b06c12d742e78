// What a task must be to suit its kernels and the chip. The errors do not name the task.
#pragma once

#include <array>
#include <bit>

#include "runtime/build/task_args.h"
#include "runtime/infer/view_table.h"
#include "runtime/kernel/table.h"

namespace lockstep {

class Buffers;

// What a task does, apart from its arguments.
struct Work {
  TaskKind kind;
  // Only those in the mask count.
  std::array<KernelId, kLanes> kernels{};
  std::uint32_t lane_mask = 0;
};

// Calls check(lane) for each lane of the mask, until one returns false.
template <class Check>
bool all_lanes(std::uint32_t mask, const Check& check) {
  for (; mask != 0; mask &= mask - 1) {
    if (!check(static_cast<std::uint8_t>(std::countr_zero(mask)))) return false;
  }
  return true;
}

// All that does not depend on the views: kernels, lanes, counts, blocks and sync_start.
[[nodiscard]] Status check_form(const Work& work, const TaskArgs& args, const KernelTable& kernels,
                                const Arch& arch);

// Whether a call, with its scalars resolved, fits a kernel that has a signature.
[[nodiscard]] Status check_fit(const KernelSpec& kernel, const KernelCall& call,
                               const ViewTable& layouts, const Buffers& buffers);

// `error`, said of the task's `arg`th tensor.
[[nodiscard]] Error about_argument(std::size_t arg, const Error& error);

}  // namespace lockstep
