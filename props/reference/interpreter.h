// The meaning of a program: its tasks, one by one, in submission order.
#pragma once

#include <cstdint>
#include <expected>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "arch/arch.h"
#include "props/reference/frame.h"
#include "runtime/base/error.h"
#include "runtime/execute/options.h"

namespace lockstep::props {

// The interpreter keeps flags and an index for each element, so it takes less than a file may hold.
inline constexpr std::uint64_t kMaxInterpretedElements = std::uint64_t{1} << 28;

struct Output {
  TensorIndex tensor{};
  Bytes bytes;
  // How far from these each element of a right result may be; see tolerance.h. Empty if all must be
  // exact.
  std::vector<double> tolerances;
  friend bool operator==(const Output&, const Output&) = default;
};

struct Outcome {
  std::uint64_t completed = 0;  // Top-level tasks other than allocations.
  std::vector<Output> outputs;  // Each out and inout tensor, in order of declaration.
  friend bool operator==(const Outcome&, const Outcome&) = default;
};

struct Refusal {
  Error error;
  // Empty when no one task is at fault. It ends at the call when no one node of that is.
  TaskPath task;
  // The real tensor, never a parameter. Empty when the task's form or fit is at fault.
  std::optional<std::string> tensor;
  // A streamed run that has stopped cannot get past a read of an element that tasks may write, and
  // so never meets a later mistake. This many such reads come first, and perhaps one of them
  // follows an await that is never satisfied.
  std::uint32_t waiting_reads = 0;
  bool reads_after_a_stall = false;
};

using Verdict = std::expected<Outcome, Refusal>;

// One argument of a kernel task that runs: before the task if it reads it, and after if it writes.
struct ObservedArgument {
  const TaskPath* task;
  std::uint32_t arg;
  Access access;
  bool is_after;
  DType dtype;
  // As in an Output, in the view's row-major order.
  Bytes bytes;
  std::vector<double> tolerances;
};

// A program may be interpreted twice, and what is observed later then takes the earlier's place.
using Observer = std::function<void(ObservedArgument)>;

// Refuses the first mistake, in the order that docs/verdicts.md gives. Only the chip's cluster
// count matters. kOutOfMemory is no verdict on the program: its tensors hold more than
// kMaxInterpretedElements. The runtime decides only whether kHostElementAccess exists; whether the
// rings suffice is RingModel's question. Any thread may call.
[[nodiscard]] Verdict interpret(const Program& program, const Arch& arch = *architectures().front(),
                                Runtime runtime = Runtime::kHostBuilt,
                                const Observer& observer = {});

// Fails with that kOutOfMemory.
[[nodiscard]] Status check_interpretable(const Program& program);

// Whether a program with this verdict gets as far as running.
[[nodiscard]] inline bool is_built(const Verdict& verdict) {
  return verdict || verdict.error().error.code == ErrorCode::kDeadlock;
}

}  // namespace lockstep::props
