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

struct Leeway {
  Nans nans;
  // Its tolerances count this many times, if it is an outcome.
  const Verdict& verdict;
  double times;

  [[nodiscard]] double tolerance(std::size_t output, std::size_t element) const {
    if (!verdict || verdict->outputs[output].tolerances.empty()) return 0;
    return times * verdict->outputs[output].tolerances[element];
  }
};

Complaint compare_outcomes(const Program& program, const Outcome& expected, const Outcome& actual,
                           const Leeway& leeway) {
  if (actual.completed != expected.completed) {
    return fmt::format("{} tasks completed, not {}", actual.completed, expected.completed);
  }
  for (std::size_t output = 0; output < expected.outputs.size(); ++output) {
    const Tensor& tensor = program.tensor(expected.outputs[output].tensor);
    const Bytes& wanted_bytes = expected.outputs[output].bytes;
    const Bytes& got_bytes = actual.outputs[output].bytes;
    if (same_bytes(wanted_bytes, got_bytes)) continue;
    const std::size_t width = element_bytes(tensor.dtype);
    for (std::size_t at = 0; at < wanted_bytes.size(); at += width) {
      if (std::memcmp(&wanted_bytes[at], &got_bytes[at], width) == 0) continue;
      const Scalar wanted = decode_element(&wanted_bytes[at], tensor.dtype);
      const Scalar got = decode_element(&got_bytes[at], tensor.dtype);
      const bool both_nan = std::isnan(wanted.to_double()) && std::isnan(got.to_double());
      const double tolerance = leeway.tolerance(output, at / width);
      const bool is_close =
          tolerance > 0 && std::abs(wanted.to_double() - got.to_double()) <= tolerance;
      if ((both_nan && leeway.nans == Nans::kAllEqual) || is_close || std::isinf(tolerance))
        continue;
      return fmt::format("element {} of {} is {}, not {}{}", at / width, in_quotes(tensor.name),
                         to_string(got), to_string(wanted),
                         tolerance > 0 ? fmt::format(" or within {} of it", tolerance) : "");
    }
  }
  return std::nullopt;
}

bool names_culprits(const Refusal& refusal, std::string_view message) {
  // Which task a stall is blamed on depends on how far the run got.
  if (refusal.error.code == ErrorCode::kDeadlock) return true;
  for (std::size_t level = 0; level < refusal.task.size(); ++level) {
    const std::size_t start = level == 0 ? 0 : message.find(": node ");
    if (start == std::string_view::npos) return false;
    const std::string culprit = fmt::format("{} {}", level == 0 ? "task" : ": node",
                                            std::to_underlying(refusal.task[level]));
    message.remove_prefix(start);
    if (!message.starts_with(culprit + " ") && !message.starts_with(culprit + ":")) return false;
    message.remove_prefix(culprit.size());
  }
  return !refusal.tensor || message.contains(in_quotes(*refusal.tensor));
}

}  // namespace

Complaint check_result(const Program& program, const Verdict& expected, const RunResult& actual) {
  if (expected) {
    if (!actual) return "a valid program failed with " + summary(actual);
    return compare_outcomes(program, *expected, *actual, {Nans::kAllEqual, expected, 1});
  }
  const Refusal& refusal = expected.error();
  if (!actual && actual.error().code == refusal.error.code &&
      names_culprits(refusal, actual.error().message)) {
    return std::nullopt;
  }
  return fmt::format("the run gave {}; the interpreter gave {}", summary(actual),
                     to_string(refusal.error));
}

Complaint check_identical(const Program& program, const Verdict& expected, const RunResult& first,
                          const RunResult& second) {
  if (first && second)
    return compare_outcomes(program, *first, *second, {Nans::kByBits, expected, 2});
  if (!first && !second && first.error().code == second.error().code &&
      (first.error().code == ErrorCode::kDeadlock || first.error() == second.error())) {
    return std::nullopt;
  }
  return fmt::format("one run gave {}; the other gave {}", summary(first), summary(second));
}

}  // namespace lockstep::props
