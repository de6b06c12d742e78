#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "runtime/packet/format.h"

namespace lockstep {

// A few recent tasks of one image that were found to suit their kernels. Most tasks differ from one
// of them only in buffers, offsets and producers, and need not be judged again.
class FittedTasks {
 public:
  // The task's arguments and scalars must be within these sections.
  [[nodiscard, gnu::always_inline]] bool has_one_like(const TaskRecord& task, const ArgRecord* args,
                                                      const ScalarRecord* scalars) const {
    const TaskRecord& known = tasks_[place_of(task)];
    // An empty place has no blocks, and every task with kernels has some.
    if (form_of(task) != form_of(known) || task.blocks == 0) return false;
    for (std::size_t arg = 0; arg < task.arg_count; ++arg) {
      if (args[task.first_arg + arg].layout_and_access !=
          args[known.first_arg + arg].layout_and_access)
        return false;
    }
    for (std::size_t scalar = 0; scalar < task.scalar_count; ++scalar) {
      if (std::memcmp(&scalars[task.first_scalar + scalar], &scalars[known.first_scalar + scalar],
                      sizeof(ScalarRecord)) != 0)
        return false;
    }
    return true;
  }

  // For a task with kernels.
  void add(const TaskRecord& task) { tasks_[place_of(task)] = task; }
  void clear() { tasks_ = {}; }

 private:
  static constexpr std::size_t kPlaces = 8;

  static std::size_t place_of(const TaskRecord& task) {
    return (std::size_t{task.kernels[0]} + task.kernels[1] + task.kernels[2]) % kPlaces;
  }
  // Every field from `blocks` on.
  static std::pair<std::uint64_t, std::uint64_t> form_of(const TaskRecord& task) {
    const auto words = std::bit_cast<std::array<std::uint64_t, 4>>(task);
    return {words[2], words[3]};
  }

  std::array<TaskRecord, kPlaces> tasks_{};
};

}  // namespace lockstep
