#pragma once

#include <array>
#include <cstdint>

#include "runtime/packet/format.h"

namespace lockstep {

// The cores that one block of a task needs, in dispatch priority. The MIX shapes keep their lanes
// on one cluster; kAiv takes any vector core.
enum class TaskShape : std::uint8_t { kMixAll, kMixAicAiv0, kMixAicAiv1, kMixAivs, kAic, kAiv };
inline constexpr std::uint32_t kTaskShapes = 6;

// There is a ready queue per shape, and one for sync_start tasks of any shape.
inline constexpr std::uint32_t kSyncStartQueue = kTaskShapes;
inline constexpr std::uint32_t kReadyQueues = kTaskShapes + 1;

// For a mask of lanes that is not empty.
constexpr TaskShape shape_of(std::uint32_t lane_mask) {
  using enum TaskShape;
  constexpr std::array kByMask{kAiv, kAic, kAiv, kMixAicAiv0, kAiv, kMixAicAiv1, kMixAivs, kMixAll};
  return kByMask[lane_mask];
}

// The lanes of a cluster that a shape may occupy.
constexpr std::uint32_t lanes_of(TaskShape shape) {
  constexpr std::array<std::uint8_t, kTaskShapes> kMasks{0b111, 0b011, 0b101, 0b110, 0b001, 0b110};
  return kMasks[static_cast<std::uint8_t>(shape)];
}

constexpr std::uint32_t lane_count(std::uint32_t lane_mask) {
  return lane_mask - (lane_mask >> 1) - (lane_mask >> 2);
}

constexpr bool is_mix(TaskShape shape) { return shape < TaskShape::kAic; }

// How many blocks of this shape a cluster holds at once.
constexpr std::uint32_t blocks_per_cluster(TaskShape shape) {
  return shape == TaskShape::kAiv ? 2 : 1;
}

// Whether it is one block on one core.
inline bool is_single(const TaskRecord& task) {
  const auto [aic, aiv0, aiv1] = task.kernels;
  return task.blocks == 1 && (aic == kNoKernel ? (aiv0 == kNoKernel) != (aiv1 == kNoKernel)
                                               : (aiv0 & aiv1) == kNoKernel);
}

// For a task with kernels. One block starts together anyway.
inline std::uint32_t ready_queue_of(const TaskRecord& task) {
  const bool together = task.sync_start != 0 && task.blocks > 1;
  return together ? kSyncStartQueue : static_cast<std::uint32_t>(shape_of(task.lane_mask()));
}

}  // namespace lockstep
