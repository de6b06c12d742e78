#include "conformance/sources/source_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "conformance/check/reference_sizes.h"
#include "runtime/base/scope_exit.h"
#include "runtime/pto/settlement.h"

namespace lockstep::conformance {
namespace {

bool has_code(std::span<const Finding> findings, std::string_view code) {
  return std::ranges::count(findings, code, &Finding::code) != 0;
}

Finding finding_of(const pto::Remark& remark) {
  const bool is_frozen = remark.kind == pto::Remark::Kind::kFrozenScalar;
  return {.code = std::string(is_frozen ? codes::kPortableFrozenScalar : codes::kPortableGraph),
          .severity = Severity::kWarning,
          .message = remark.message,
          .accesses = {{.role = "submit",
                        .description = pto::site_text(remark.site),
                        .source = {remark.site.file_name(), remark.site.line()}}},
          .remedy = remark.remedy};
}

Finding finding_of(const pto::Elements& unwritten, const RunArgs& args) {
  const std::string& tensor = args.tensors()[unwritten.argument].name;
  const std::string elements = describe(unwritten, args);
  return {.code = std::string(name_of(ErrorCode::kUnwrittenOutput)),
          .severity = Severity::kNote,
          .message = fmt::format("nothing writes {}. Here the caller's contents stay; on the "
                                 "reference garbage comes back",
                                 elements),
          .elements = {{tensor, unwritten.first, unwritten.last, unwritten.count, elements}},
          .remedy = "write all of it, or declare it INOUT"};
}

// The runtime is given an initial value for every temporary, and a Definition for each place that a
// graph is called on. The reference would see neither.
void restate_limits(const pto::Observations& observed, std::vector<Finding>& findings) {
  const auto is_about = [](const Finding& finding, std::string_view subject) {
    return finding.code == codes::kPortableLimit && finding.message.contains(subject);
  };
  std::erase_if(findings, [&](const Finding& finding) {
    return (is_about(finding, "initial value") && observed.preset_name.empty()) ||
           (is_about(finding, "Definitions") && observed.graphs() <= kReferenceDefinitions);
  });
  for (Finding& finding : findings) {
    if (!is_about(finding, "initial value")) continue;
    finding.message = fmt::format(
        "the run gives {} an initial value, which the reference runtime can do only when it "
        "streams",
        in_quotes(observed.preset_name));
  }
}

// The image has a stretch for each buffer, in order of first use, and one for each empty tensor.
std::vector<CallArgument> arguments_of_call(const pto::Observations& observed, std::uint32_t call) {
  const auto boundary = observed.boundaries.find(call);
  if (boundary == observed.boundaries.end()) return {};
  std::vector<CallArgument> arguments;
  std::vector<std::uint32_t> slots;
  for (const pto::Operand& operand : boundary->second) {
    const bool is_empty = operand.layout.elements() == 0;
    auto stretch = is_empty ? slots.end() : std::ranges::find(slots, operand.slot);
    if (stretch == slots.end()) stretch = slots.insert(stretch, is_empty ? kNoIndex : operand.slot);
    arguments.push_back({static_cast<std::uint32_t>(stretch - slots.begin()), operand.offset,
                         operand.layout, operand.access});
  }
  return arguments;
}

void add_findings_of_a_run(pto::Executable& executable, const CheckOptions& options,
                           std::vector<Finding>& findings) {
  if (options.portable) {
    restate_limits(executable.observed(), findings);
    for (const pto::Remark& remark : executable.observed().remarks)
      findings.push_back(finding_of(remark));
  }
  // Outside the checker, such a kernel would damage the process.
  if (has_code(findings, codes::kStrayWrite)) return;
  RunOptions seeded = options.run;
  seeded.seed = seeded.seed.value_or(1);
  seeded.threads = 0;
  const Result<pto::Settlement> settled = pto::run_and_settle(executable, seeded);
  if (!settled) {
    if (!has_code(findings, name_of(settled.error().code)))
      findings.push_back(Finding::of(settled.error()));
    return;
  }
  for (const pto::Elements& unwritten : settled->unwritten) {
    findings.push_back(finding_of(unwritten, executable.callers()));
  }
}

}  // namespace

CheckReport check_sources(pto::Executable& executable, CheckOptions options) {
  options.declarations = Declarations::kLoose;
  options.starts_undefined = [](const BufferRecord&, std::uint32_t) { return false; };
  const bool kept = std::exchange(executable.keeps_boundaries, options.portable);
  const ScopeExit restore([&] { executable.keeps_boundaries = kept; });
  options.call_arguments = [&](std::uint32_t call) {
    return arguments_of_call(executable.observed(), call);
  };
  options.more_findings = [&, callers = options.more_findings](const HostBuild* build,
                                                               std::vector<Finding>& findings) {
    if (build != nullptr) add_findings_of_a_run(executable, options, findings);
    if (callers) callers(build, findings);
  };
  executable.stage();
  return check(executable.worker(), executable.args(), executable.orchestration(), options);
}

}  // namespace lockstep::conformance
