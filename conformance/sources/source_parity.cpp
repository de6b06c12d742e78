#include "conformance/sources/source_parity.h"

#include <fmt/core.h>

#include <algorithm>

#include "conformance/sources/child.h"
#include "conformance/text/runtime_flag.h"
#include "props/run/setup.h"
#include "runtime/base/checksum.h"
#include "runtime/pto/settlement.h"

namespace lockstep::conformance {
namespace {

// Rows of props::allowed_differences().
constexpr const char* kCoreCountQuery = "core-count-query";
constexpr const char* kWideSyncStart = "wide-sync-start";

// What a child says first. The error's message follows, or else the bytes of the outputs.
struct Summary {
  // Of a host build's edges.
  std::uint64_t edges;
  std::uint32_t completed;
  std::optional<ErrorCode> code;
  bool asked_for_core_count;
};

struct Side {
  props::RunSetup setup;
  Summary summary;
  std::string rest;

  [[nodiscard]] bool is_streamed() const { return setup.options.runtime == Runtime::kStreaming; }
  [[nodiscard]] std::string verdict() const {
    return summary.code ? to_string(Error{*summary.code, rest})
                        : fmt::format("completed {}", summary.completed);
  }
};

std::string text_of(std::span<const std::byte> bytes) {
  return {records_at<const char>(bytes.data()), bytes.size()};
}

Result<std::string> run_side(const SourceFile& file, const pto::Objects& objects,
                             const props::RunSetup& setup, pto::Monitor& monitor) {
  auto loaded = SourceProgram::load(file, objects, *setup.arch, &monitor);
  LOCKSTEP_TRY(loaded);
  pto::Executable& executable = (*loaded)->executable();
  executable.least_logged = pto::abi::LogLevel::kNothing;
  const Result<pto::Settlement> settled = pto::run_and_settle(executable, setup.options);
  Summary summary{.asked_for_core_count = executable.observed().asked_for_core_count};
  if (!settled) {
    if (settled.error().code == ErrorCode::kInvalidArgument)
      return std::unexpected(settled.error());
    summary.code = settled.error().code;
    return text_of(bytes_of(summary)) + settled.error().message;
  }
  summary.completed = settled->report.completed;
  if (const HostBuild* build = executable.worker().last_build()) {
    summary.edges = checksum(std::as_bytes(std::span(build->image.edges)));
  }
  std::string answer = text_of(bytes_of(summary));
  for (const props::Output& output : (*loaded)->tensors().outputs())
    answer += text_of(output.bytes);
  return answer;
}

std::optional<std::string> find_other_bytes(const props::Program& program, const Side& left,
                                            const Side& right) {
  std::size_t start = 0;
  for (const props::Tensor& tensor : program.tensors) {
    if (!is_returned(tensor.direction)) continue;
    for (std::uint64_t position = 0; position < props::element_count(tensor.shape); ++position) {
      const auto* first = records_at<const std::byte>(&left.rest[start]);
      const auto* second = records_at<const std::byte>(&right.rest[start]);
      start += element_bytes(tensor.dtype);
      if (pto::are_alike(first, second, tensor.dtype)) continue;
      return fmt::format("element {} of {} is {} in the first and {} in the second", position,
                         in_quotes(tensor.name), to_string(decode_element(first, tensor.dtype)),
                         to_string(decode_element(second, tensor.dtype)));
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_difference(const props::Program& program, const Side& left,
                                           const Side& right) {
  if (left.summary.code != right.summary.code ||
      left.summary.completed != right.summary.completed) {
    return fmt::format("the first gives {}\nand the second {}", left.verdict(), right.verdict());
  }
  if (left.summary.code) return std::nullopt;
  if (!left.is_streamed() && !right.is_streamed() && left.summary.edges != right.summary.edges) {
    return "their task graphs have different edges";
  }
  return find_other_bytes(program, left, right);
}

// Whether it failed for want of what only the other runtime has.
bool is_runtime_limit(const Side& side, std::span<const Side> sides) {
  const ErrorCode limit = side.is_streamed() ? ErrorCode::kDeadlock : ErrorCode::kHostElementAccess;
  if (side.summary.code != limit) return false;
  return std::ranges::any_of(sides,
                             [&](const Side& other) {
                               return other.is_streamed() != side.is_streamed() &&
                                      !other.summary.code;
                             }) ||
         (!side.is_streamed() && std::ranges::any_of(sides, &Side::is_streamed));
}

const char* excuse_for_chips(std::span<const Side> sides) {
  if (std::ranges::any_of(sides,
                          [](const Side& side) { return side.summary.asked_for_core_count; })) {
    return kCoreCountQuery;
  }
  const bool is_too_wide = std::ranges::any_of(
      sides, [](const Side& side) { return side.summary.code == ErrorCode::kSyncStartTooWide; });
  return is_too_wide ? kWideSyncStart : nullptr;
}

std::vector<props::RunSetup> setups_for(const ObjectsByChip& objects,
                                        const SourceParityOptions& options) {
  constexpr std::uint32_t kThreads = 2;
  std::vector<props::RunSetup> setups;
  for (const Arch* arch : architectures()) {
    for (const Runtime runtime : {Runtime::kHostBuilt, Runtime::kStreaming}) {
      if (!objects.contains(arch) || runtime != options.runtime.value_or(runtime)) continue;
      RunOptions seeded = options.run;
      seeded.runtime = runtime;
      RunOptions threaded = seeded;
      seeded.seed = options.run.seed.value_or(1) + setups.size();
      seeded.threads = 0;
      threaded.seed.reset();
      if (threaded.threads == 0) threaded.threads = kThreads;
      setups.insert(setups.end(), {{arch, seeded}, {arch, threaded}});
    }
  }
  return setups;
}

void compare(const props::Program& program, std::span<const Side> sides, const std::string& replay,
             GateReport& report) {
  GateCase& tried = report.cases.back();
  const char* excuse = excuse_for_chips(sides);
  const Side* first = nullptr;
  std::string remark;
  for (const Side& side : sides) {
    if (is_runtime_limit(side, sides)) {
      remark = fmt::format("; {} cannot run it: {}", runtime_flag(side.setup.options.runtime),
                           name_of(*side.summary.code));
      continue;
    }
    if (first == nullptr || (excuse != nullptr && first->setup.arch != side.setup.arch))
      first = &side;
    const std::optional<std::string> difference = find_difference(program, *first, side);
    if (!difference) continue;
    const auto command = [&](const Side& one) { return replay + " " + to_flags(one.setup); };
    tried.mismatch = {"parity", command(side),
                      fmt::format("two runs differ: {}\nfirst:  {}\nreplay: {}\n", *difference,
                                  command(*first), command(side))};
    return;
  }
  if (excuse != nullptr) {
    ++report.excused[excuse];
    tried.agreement = fmt::format("each chip's runs agree, and {} lets the chips differ", excuse);
  } else if (first->summary.code) {
    ++report.refused;
    tried.agreement = fmt::format("all sides refuse it alike: {}", name_of(*first->summary.code));
  } else {
    tried.agreement = first->verdict();
  }
  tried.agreement += remark;
}

}  // namespace

Result<GateReport> examine_sources(const std::string& name, const SourceFile& file,
                                   const ObjectsByChip& objects,
                                   const SourceParityOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  GateReport report{.programs = 1, .cases = {{CaseKind::kFile, name}}};
  std::vector<Side> sides;
  for (const props::RunSetup& setup : setups_for(objects, options)) {
    const Result<std::string> answer =
        run_in_child(setup.options.kernel_timeout, [&](pto::Monitor& monitor) {
          return run_side(file, objects.at(setup.arch), setup, monitor);
        });
    if (!answer) {
      return fail(answer.error().code, fmt::format("{} with {}: {}", in_quotes(name),
                                                   to_flags(setup), answer.error().message));
    }
    Side& side = sides.emplace_back(setup, Summary(), answer->substr(sizeof(Summary)));
    std::memcpy(static_cast<void*>(&side.summary), answer->data(), sizeof(Summary));
    if (!side.summary.code) ++report.schedules;
  }
  compare(file.program, sides, options.replay, report);
  report.cases.back().time = std::chrono::steady_clock::now() - start;
  return report;
}

}  // namespace lockstep::conformance
