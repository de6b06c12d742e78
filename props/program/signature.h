// The kernels that a program file may name, and what each takes.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "props/program/program.h"
#include "runtime/tensor/direction.h"

namespace lockstep::props {

enum class Kernel : std::uint8_t {
  kFill,
  kCopy,
  kAdd,
  kMul,
  kAddScalar,
  kAccumulate,
  kMatmul,
  kStamp,
  kReduceAdd,
  kCopyAsync,
  kAwait,
  kRoll,
};

enum class RunsOn : std::uint8_t { kAic, kAiv, kAny };

struct Signature {
  Kernel kernel;
  std::string_view name;
  RunsOn cores;
  std::uint8_t scalar_count;
  std::uint8_t arg_count;
  std::array<Access, 3> accesses;  // The first arg_count are meaningful.
};

inline constexpr auto kSignatures = [] {
  using enum Access;
  return std::to_array<Signature>({
      {Kernel::kFill, "fill", RunsOn::kAiv, 1, 1, {kWrite}},
      {Kernel::kCopy, "copy", RunsOn::kAiv, 0, 2, {kRead, kWrite}},
      {Kernel::kAdd, "add", RunsOn::kAiv, 0, 3, {kRead, kRead, kWrite}},
      {Kernel::kMul, "mul", RunsOn::kAiv, 0, 3, {kRead, kRead, kWrite}},
      {Kernel::kAddScalar, "add_scalar", RunsOn::kAiv, 1, 2, {kRead, kWrite}},
      {Kernel::kAccumulate, "accumulate", RunsOn::kAiv, 0, 2, {kReadWrite, kRead}},
      {Kernel::kMatmul, "matmul", RunsOn::kAic, 0, 3, {kRead, kRead, kWrite}},
      {Kernel::kStamp, "stamp", RunsOn::kAny, 1, 1, {kReadWrite}},
      {Kernel::kReduceAdd, "reduce_add", RunsOn::kAiv, 0, 2, {kReduce, kRead}},
      {Kernel::kCopyAsync, "copy_async", RunsOn::kAiv, 0, 2, {kRead, kWrite}},
      {Kernel::kAwait, "await", RunsOn::kAiv, 1, 1, {kRead}},
      {Kernel::kRoll, "roll", RunsOn::kAny, 0, 1, {kReadWrite}},
  });
}();

constexpr const Signature& signature_of(Kernel kernel) {
  return kSignatures[std::to_underlying(kernel)];
}

// Null for an unknown name.
constexpr const Signature* signature_named(std::string_view name) {
  for (const Signature& signature : kSignatures) {
    if (signature.name == name) return &signature;
  }
  return nullptr;
}

// That of the kernel on the task's first lane; null if it is unknown or there is no lane.
inline const Signature* signature_of(const KernelTask& task) {
  for (const std::string& name : task.kernels) {
    if (!name.empty()) return signature_named(name);
  }
  return nullptr;
}

// The lane that a plain `"kernel": "name"` means.
constexpr Lane default_lane(std::string_view name) {
  const Signature* signature = signature_named(name);
  return signature != nullptr && signature->cores == RunsOn::kAic ? Lane::kAic : Lane::kAiv0;
}

// As program files spell it.
constexpr std::string_view lane_name(Lane lane) {
  if (lane == Lane::kAic) return "aic";
  return lane == Lane::kAiv0 ? "aiv0" : "aiv1";
}

// A task with this kernel on its default lane.
inline KernelTask kernel_task(Kernel kernel, std::vector<View> args = {},
                              std::vector<Value> scalars = {}) {
  const std::string_view name = signature_of(kernel).name;
  KernelTask task{{std::move(args), std::move(scalars)}};
  task.kernel_on(default_lane(name)) = name;
  return task;
}

// Whether the kernel only moves elements, and so takes every dtype.
constexpr bool takes_any_dtype(Kernel kernel) {
  return kernel == Kernel::kFill || kernel == Kernel::kCopy || kernel == Kernel::kCopyAsync ||
         kernel == Kernel::kRoll;
}

constexpr Access access_of(const DummyTask& task, std::size_t arg) {
  return arg < task.inputs ? Access::kRead : Access::kReadWrite;
}

// As program files spell them, in the order of their enums.
inline constexpr std::array<std::string_view, 2> kQueryNames{"clusters", "vector_cores"};
inline constexpr std::array<std::string_view, 6> kRelationNames{"==", "!=", "<", "<=", ">", ">="};

constexpr std::int64_t answer(Query query, std::uint32_t clusters) {
  return std::int64_t{clusters} * (query == Query::kClusters ? 1 : 2);
}

constexpr std::int64_t block_count(const Blocks& blocks, std::uint32_t clusters) {
  const auto* query = std::get_if<Query>(&blocks);
  return query != nullptr ? answer(*query, clusters) : std::get<std::int64_t>(blocks);
}

inline std::size_t lane_count(const KernelTask& task) {
  std::size_t lanes = 0;
  for (const std::string& name : task.kernels) lanes += name.empty() ? 0 : 1;
  return lanes;
}

// The core count that bounds how many of the task's blocks can run at once.
inline Query places_for(const KernelTask& task) {
  const bool on_any_vector_core = lane_count(task) == 1 && task.kernel_on(Lane::kAic).empty();
  return on_any_vector_core ? Query::kVectorCores : Query::kClusters;
}

// The element of its view at which one block of a stamp stores its number.
constexpr std::uint64_t stamp_position(std::uint64_t base, std::uint64_t block, Lane lane) {
  return 16 * (base + 3 * block + std::to_underlying(lane));
}

}  // namespace lockstep::props
