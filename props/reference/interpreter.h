// The meaning of a program: its tasks, one by one, in submission order.
#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <vector>

#include "props/program/program.h"
#include "runtime/base/error.h"

namespace lockstep::props {

// The interpreter keeps a flag and an index for each element, so it takes less than a file may
// hold.
inline constexpr std::uint64_t kMaxInterpretedElements = std::uint64_t{1} << 28;

struct Output {
  TensorIndex tensor{};
  Bytes bytes;
  friend bool operator==(const Output&, const Output&) = default;
};

struct Outcome {
  std::uint64_t completed = 0;  // Kernel tasks.
  std::vector<Output> outputs;  // Each out and inout tensor, in order of declaration.
  friend bool operator==(const Outcome&, const Outcome&) = default;
};

struct Refusal {
  Error error;
  std::optional<TaskIndex> task;      // Empty when no one task is at fault.
  std::optional<TensorIndex> tensor;  // Empty when the task's form or its kernel's fit is at fault.
};

using Verdict = std::expected<Outcome, Refusal>;

// Refuses the first mistake, in the order that docs/program-files.md gives. kOutOfMemory is no
// verdict on the program: its tensors hold more than kMaxInterpretedElements. Any thread may call.
[[nodiscard]] Verdict interpret(const Program& program);

}  // namespace lockstep::props
