#include "conformance/scenes/scene_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "conformance/scenes/scene_launch.h"
#include "runtime/build/host_build.h"

namespace lockstep::conformance {
namespace {

constexpr std::array kRingResources{&RingSize::slots, &RingSize::heap_bytes,
                                    &RingSize::dependencies};

std::string describe(const Result<std::uint32_t>& verdict) {
  return verdict ? fmt::format("{} tasks completed", *verdict) : to_string(verdict.error());
}

void compare_values(const ReturnedTensor& tensor, DType dtype, const Expected& expected,
                    SceneResult& result) {
  const std::size_t width = element_bytes(dtype);
  const std::size_t elements = expected.values.size();
  const bool is_whole = expected.positions.empty();
  invariant(elements == (is_whole ? tensor.bytes.size() / width : expected.positions.size()),
            "a scene expects one value per element");
  double& worst = result.worst_errors[tensor.name];
  std::size_t wrong = 0;
  std::string first;
  for (std::size_t index = 0; index < elements; ++index) {
    const std::size_t position = is_whole ? index : expected.positions[index];
    const double got = decode_element(&tensor.bytes[position * width], dtype).to_double();
    const double want = expected.values[index];
    const double error = std::abs(got - want) / (1 + std::abs(want));
    if (std::isnan(error) || error > worst) worst = error;
    // False for a NaN.
    if (error <= expected.tolerance) continue;
    if (wrong++ == 0) first = fmt::format("element {} is {:.9g}, not {:.9g}", position, got, want);
  }
  if (wrong == 0) return;
  result.mismatches.push_back(
      fmt::format("{}: {} of {} elements are outside the tolerance of {}; {}", tensor.name, wrong,
                  elements, expected.tolerance, first));
}

// Looks at the elements between the given positions.
void compare_rest(const ReturnedTensor& tensor, const RunTensor& before,
                  std::span<const std::size_t> positions, SceneResult& result) {
  const std::size_t width = element_bytes(before.dtype);
  std::size_t begin = 0;
  for (std::size_t gap = 0; gap <= positions.size(); ++gap) {
    const std::size_t end = gap < positions.size() ? positions[gap] * width : tensor.bytes.size();
    const std::span now = std::span(tensor.bytes).subspan(begin, end - begin);
    const auto changed = std::ranges::mismatch(now, before.source.subspan(begin)).in1;
    if (changed != now.end()) {
      result.mismatches.push_back(fmt::format("{}: element {} should not have changed", tensor.name,
                                              (begin + (changed - now.begin())) / width));
      return;
    }
    begin = end + width;
  }
}

void compare_count(std::string_view what, std::uint64_t got, std::uint64_t want,
                   SceneResult& result) {
  if (got == want) return;
  result.mismatches.push_back(fmt::format("expected {} {}, got {}", want, what, got));
}

}  // namespace

RingSize need_of(std::uint64_t tasks, std::initializer_list<NewTensor> temporaries) {
  constexpr std::uint64_t kGranule = 64;
  RingSize need{.slots = tasks};
  for (const NewTensor& temporary : temporaries) {
    const std::uint64_t bytes =
        std::uint64_t{element_count(temporary.shape).value()} * element_bytes(temporary.dtype);
    need.heap_bytes += (bytes + kGranule - 1) / kGranule * kGranule;
  }
  return need;
}

void SceneRun::limit_rings(const RingSizes& limits) {
  for (std::uint32_t ring = 0; ring < kRings; ++ring) {
    for (const auto resource : kRingResources) {
      std::uint64_t& size = options_.rings[ring].*resource;
      size = std::min(size, limits[ring].*resource);
    }
  }
}

KernelId SceneRun::kernel(KernelSpec spec) {
  const Result<KernelId> id = worker_.kernels().add(std::move(spec));
  if (!id && !registration_error_) registration_error_ = id.error();
  return id.value_or(KernelId::kNone);
}

void SceneRun::out(std::string name, Expected expected) {
  std::vector undefined(expected.values.size(), std::numeric_limits<float>::quiet_NaN());
  add(std::move(name), Direction::kOut, std::move(undefined), std::move(expected));
}

Result<SceneResult> SceneRun::run(const Orchestrate& orchestrate) const {
  if (registration_error_) return std::unexpected(*registration_error_);
  SceneResult result;
  result.tensors.reserve(tensors_.size());
  RunArgs args;
  for (const HostTensor& tensor : tensors_) {
    RunTensor argument = tensor.argument;
    if (is_returned(argument.direction)) {
      result.tensors.push_back({argument.name, {argument.source.begin(), argument.source.end()}});
      argument.destination = result.tensors.back().bytes;
    }
    args.add(std::move(argument));
  }
  for (const Scalar value : scalars_) args.scalar(value);
  if (use_) {
    use_(args, orchestrate);
    return fail(ErrorCode::kInvalidState, "the program was lent, and not run");
  }
  const auto start = std::chrono::steady_clock::now();
  if (mode_ != SceneMode::kProgram) {
    result.verdict = run_in_kernel_mode(worker_.device(), args, orchestrate, options_, mode_);
  } else if (const Result<RunReport> report = worker_.run(args, orchestrate, options_)) {
    result.verdict = report->completed;
    result.counters = report->counters;
    result.rings = report->rings;
  } else {
    result.verdict = std::unexpected(report.error());
  }
  result.time = std::chrono::steady_clock::now() - start;
  return result;
}

void SceneRun::judge_counters(const Counts& counts, SceneResult& result) const {
  compare_count("slots", result.counters.slots, counts.slots, result);
  compare_count("graph records", result.counters.records, counts.records, result);
  compare_count("graph hits", result.counters.hits, counts.hits, result);
  if (is_streamed()) return judge_rings(result);
  const std::size_t built = worker_.last_build()->image.definitions.size();
  compare_count("Definition bytes uploaded", result.counters.definition_bytes_uploaded,
                counts.records > 0 ? built : 0, result);
  if (counts.records > 0 && built == 0) result.mismatches.emplace_back("no Definition was built");
}

void SceneRun::judge_rings(SceneResult& result) const {
  for (std::uint32_t ring = 0; ring < kRings; ++ring) {
    const RingSize& needed = result.rings.needed[ring];
    if (need_) {
      compare_count(fmt::format("slots needed of ring {}", ring), needed.slots,
                    (*need_)[ring].slots, result);
      compare_count(fmt::format("bytes needed of ring {}", ring), needed.heap_bytes,
                    (*need_)[ring].heap_bytes, result);
    }
    for (const auto resource : kRingResources) {
      const std::uint64_t peak = result.rings.peak[ring].*resource;
      if (needed.*resource <= peak && peak <= options_.rings[ring].*resource) continue;
      result.mismatches.push_back(
          fmt::format("ring {}: a peak of {} is not between the need of {} and the size of {}",
                      ring, peak, needed.*resource, options_.rings[ring].*resource));
    }
  }
}

void SceneRun::judge(const Counts& counts, SceneResult& result) const {
  if (result.verdict != counts.completed) {
    result.mismatches.push_back(
        fmt::format("expected {}, got {}", describe(counts.completed), describe(result.verdict)));
  }
  if (!result.verdict) return;
  if (mode_ == SceneMode::kProgram) judge_counters(counts, result);

  auto returned = result.tensors.begin();
  for (const auto& [argument, owner, expected] : tensors_) {
    if (!is_returned(argument.direction)) continue;
    compare_values(*returned, argument.dtype, expected, result);
    if (!expected.positions.empty()) compare_rest(*returned, argument, expected.positions, result);
    ++returned;
  }
}

Result<SceneResult> SceneRun::expect(const Counts& counts, const Orchestrate& orchestrate) const {
  Result<SceneResult> result = run(orchestrate);
  LOCKSTEP_TRY(result);
  judge(counts, *result);
  if (mode_ != SceneMode::kProgram || counts.records == 0 || !result->mismatches.empty())
    return result;
  Result<SceneResult> again = run(orchestrate);
  LOCKSTEP_TRY(again);
  judge({counts.completed, counts.slots, 0, counts.records + counts.hits}, *again);
  for (const std::string& line : again->mismatches) {
    result->mismatches.push_back("second run: " + line);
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
    const RunTensor& before = tensor.argument;
    if (is_returned(before.direction) && !std::ranges::equal((returned++)->bytes, before.source)) {
      result->mismatches.push_back(before.name + ": a failed run changed it");
    }
  }
  return result;
}

}  // namespace lockstep::conformance
