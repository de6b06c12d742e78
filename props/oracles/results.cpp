#include "props/oracles/results.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "runtime/packet/image.h"

namespace lockstep::props {
namespace {

enum class Nans : std::uint8_t { kAllEqual, kByBits };

std::string summary(const RunResult& result) {
  return result ? fmt::format("success with {} tasks", result->completed)
                : to_string(result.error());
}

Complaint compare_tensor(const Tensor& tensor, const Bytes& expected, const Bytes& actual,
                         Nans nans) {
  if (expected == actual) return std::nullopt;
  const std::size_t width = element_bytes(tensor.dtype);
  for (std::size_t at = 0; at < expected.size(); at += width) {
    if (std::memcmp(&expected[at], &actual[at], width) == 0) continue;
    const Scalar wanted = decode_element(&expected[at], tensor.dtype);
    const Scalar got = decode_element(&actual[at], tensor.dtype);
    if (nans == Nans::kAllEqual && std::isnan(wanted.to_double()) && std::isnan(got.to_double())) {
      continue;
    }
    return fmt::format("element {} of {} is {}, not {}", at / width, in_quotes(tensor.name),
                       to_string(got), to_string(wanted));
  }
  return std::nullopt;
}

Complaint compare_outcomes(const Program& program, const Outcome& expected, const Outcome& actual,
                           Nans nans) {
  if (actual.completed != expected.completed) {
    return fmt::format("{} tasks completed, not {}", actual.completed, expected.completed);
  }
  for (std::size_t index = 0; index < expected.outputs.size(); ++index) {
    const Output& wanted = expected.outputs[index];
    if (Complaint complaint = compare_tensor(program.tensor(wanted.tensor), wanted.bytes,
                                             actual.outputs[index].bytes, nans)) {
      return complaint;
    }
  }
  return std::nullopt;
}

bool names_culprits(const Program& program, const Refusal& refusal, const std::string& message) {
  if (refusal.task) {
    const std::string task = fmt::format("task {}", std::to_underlying(*refusal.task));
    if (!message.starts_with(task + " ") && !message.starts_with(task + ":")) return false;
  }
  return !refusal.tensor || message.contains(in_quotes(program.tensor(*refusal.tensor).name));
}

}  // namespace

Complaint check_result(const Program& program, const Verdict& expected, const RunResult& actual) {
  if (expected) {
    if (!actual) return "a valid program failed with " + summary(actual);
    return compare_outcomes(program, *expected, *actual, Nans::kAllEqual);
  }
  const Refusal& refusal = expected.error();
  if (!actual && actual.error().code == refusal.error.code &&
      names_culprits(program, refusal, actual.error().message)) {
    return std::nullopt;
  }
  return fmt::format("the run gave {}; the interpreter gave {}", summary(actual),
                     to_string(refusal.error));
}

Complaint check_identical(const Program& program, const RunResult& first, const RunResult& second) {
  if (first && second) return compare_outcomes(program, *first, *second, Nans::kByBits);
  if (!first && !second && first.error() == second.error()) return std::nullopt;
  return fmt::format("one run gave {}; the other gave {}", summary(first), summary(second));
}

}  // namespace lockstep::props
