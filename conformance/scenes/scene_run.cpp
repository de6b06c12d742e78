#include "conformance/scenes/scene_run.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>

namespace lockstep::conformance {
namespace {

std::string describe(const Result<std::uint32_t>& verdict) {
  return verdict ? fmt::format("{} tasks completed", *verdict) : to_string(verdict.error());
}

std::optional<std::string> difference(const ReturnedTensor& tensor, DType dtype,
                                      const Expected& expected) {
  const std::size_t width = element_bytes(dtype);
  const std::size_t elements = expected.values.size();
  invariant(tensor.bytes.size() == elements * width, "a scene expects one value per element");
  std::size_t wrong = 0;
  std::string first;
  for (std::size_t index = 0; index < elements; ++index) {
    const double got = decode_element(&tensor.bytes[index * width], dtype).to_double();
    const double want = expected.values[index];
    // False for a NaN.
    if (std::abs(got - want) <= expected.tolerance * (1 + std::abs(want))) continue;
    if (wrong++ == 0) first = fmt::format("element {} is {:.9g}, not {:.9g}", index, got, want);
  }
  if (wrong == 0) return std::nullopt;
  return fmt::format("{}: {} of {} elements are outside the tolerance of {}; {}", tensor.name,
                     wrong, elements, expected.tolerance, first);
}

}  // namespace

KernelId SceneRun::kernel(std::string name, CoreType core, KernelFunction function) {
  const Result<KernelId> id = worker_.register_kernel(std::move(name), core, std::move(function));
  if (!id && !registration_error_) registration_error_ = id.error();
  return id.value_or(KernelId::kNone);
}

void SceneRun::out(std::string name, Expected expected) {
  const std::vector undefined(expected.values.size(), std::numeric_limits<float>::quiet_NaN());
  add(std::move(name), Direction::kOut, undefined, std::move(expected));
}

Result<SceneResult> SceneRun::run(const Orchestrate& orchestrate) const {
  if (registration_error_) return std::unexpected(*registration_error_);
  SceneResult result;
  result.tensors.reserve(tensors_.size());
  RunArgs args;
  for (const HostTensor& tensor : tensors_) {
    RunTensor argument{.name = tensor.name,
                       .direction = tensor.direction,
                       .dtype = tensor.dtype,
                       .shape = {tensor.initial.size() / element_bytes(tensor.dtype)},
                       .source = tensor.initial};
    if (is_returned(tensor.direction)) {
      result.tensors.push_back({tensor.name, tensor.initial});
      argument.destination = result.tensors.back().bytes;
    }
    args.add(std::move(argument));
  }
  const Result<RunReport> report = worker_.run(args, orchestrate, options_);
  result.verdict =
      report ? Result<std::uint32_t>(report->completed) : std::unexpected(report.error());
  return result;
}

Result<SceneResult> SceneRun::expect_tasks(std::uint32_t tasks,
                                           const Orchestrate& orchestrate) const {
  Result<SceneResult> result = run(orchestrate);
  LOCKSTEP_TRY(result);
  if (result->verdict != tasks) {
    result->mismatches.push_back(
        fmt::format("expected {}, got {}", describe(tasks), describe(result->verdict)));
  }
  if (!result->verdict) return result;
  auto returned = result->tensors.begin();
  for (const HostTensor& tensor : tensors_) {
    if (!is_returned(tensor.direction)) continue;
    if (auto line = difference(*returned++, tensor.dtype, tensor.expected)) {
      result->mismatches.push_back(std::move(*line));
    }
  }
  return result;
}

Result<SceneResult> SceneRun::expect_refusal(const Refusal& refusal,
                                             const Orchestrate& orchestrate) const {
  Result<SceneResult> result = run(orchestrate);
  LOCKSTEP_TRY(result);
  const std::string got = describe(result->verdict);
  if (result->verdict || result->verdict.error().code != refusal.code) {
    result->mismatches.push_back(
        fmt::format("expected error[{}], got {}", name_of(refusal.code), got));
    return result;
  }
  for (const std::string& phrase : refusal.phrases) {
    if (!got.contains(phrase)) {
      result->mismatches.push_back(fmt::format("'{}' is missing from {}", phrase, got));
    }
  }
  auto returned = result->tensors.begin();
  for (const HostTensor& tensor : tensors_) {
    if (is_returned(tensor.direction) && (returned++)->bytes != tensor.initial) {
      result->mismatches.push_back(tensor.name + ": a failed run changed it");
    }
  }
  return result;
}

}  // namespace lockstep::conformance
