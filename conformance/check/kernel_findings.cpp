#include "conformance/check/kernel_findings.h"

#include <fmt/core.h>

#include <algorithm>

namespace lockstep::conformance {
namespace {

using Kind = Incident::Kind;

struct Wording {
  std::string_view code;
  Severity severity;
  // The arguments are the task, the tensor, the source's tensor and the members.
  const char* message;
  const char* remedy;
};

Wording wording_of(Kind kind) {
  using enum Severity;
  switch (kind) {
    case Kind::kStrayWrite:
      return {codes::kStrayWrite, kError, "{0} writes outside the views of {1} that it declares",
              "correct the kernel's indexing, minding the view's offset and strides, or declare "
              "all that it writes"};
    case Kind::kWrittenInput:
      return {
          name_of(ErrorCode::kWriteToInput), kError,
          "{0} writes {1}, which it declares as an input",
          "declare the argument with add_inout, so that other tasks are ordered with the write, "
          "or leave it unchanged"};
    case Kind::kUnwrittenOutput:
      return {name_of(ErrorCode::kUnwrittenOutput), kError,
              "{0} leaves elements of its output {1} unwritten",
              "write every element, narrow the view, or declare it with add_inout to keep what is "
              "there"};
    case Kind::kUndefinedRead:
      return {name_of(ErrorCode::kUninitializedRead), kError,
              "what {0} does depends on elements of {2} that hold no value yet",
              "write those elements before reading them; to start from what earlier tasks wrote, "
              "declare the argument with add_inout"};
    case Kind::kStrayRead:
      return {codes::kStrayRead, kError,
              "what {0} does depends on memory outside the views of {2} that it declares",
              "correct the kernel's indexing, minding the view's offset and strides, or declare "
              "all that it reads"};
    case Kind::kBlockOverlap:
      return {codes::kBlockRace, kError, "{3} of {0} write the same elements of {1}",
              "give each block and lane elements of its own, or add atomically through "
              "add_reduction"};
    case Kind::kBlockOrder:
      return {codes::kBlockRace, kError,
              "what {0} leaves in {1} depends on the order of its blocks or lanes",
              "let no block touch what another writes, or put a barrier between the two"};
    case Kind::kSharedLine:
      return {codes::kPortableCacheLine, kWarning,
              "{3} of {0} write one 64-byte line of {1}, which loses data on hardware",
              "divide the work at multiples of 64 bytes, or use fewer blocks"};
    case Kind::kUnrepeatable: break;
  }
  return {
      codes::kNotChecked, kNote,
      "{0} gives {1} other values each time, so its reads and its blocks' order are not checked",
      "let the kernel depend on nothing but its arguments"};
}

std::string members_of(const Incident& incident, const TaskRecord& record) {
  if (!incident.members) return "two blocks or lanes";
  const auto name = [&](const Incident::Member& member) {
    constexpr std::array kLaneNames{"aic", "aiv0", "aiv1"};
    if (std::has_single_bit(record.lane_mask())) return fmt::format("block {}", member.block);
    return fmt::format("block {} on {}", member.block, kLaneNames[std::to_underlying(member.lane)]);
  };
  return name(incident.members->first) + " and " + name(incident.members->second);
}

bool is_in(const FlatGraph& graph, Party party) {
  return party.task < graph.tasks().size() && party.arg < graph.task(party.task).record->arg_count;
}

void report(const Incident& incident, const FlatGraph& graph, Findings& findings) {
  const Party party{graph.task_numbered(incident.task), incident.arg};
  const Party source{party.task, incident.source == kNoIndex ? party.arg : incident.source};
  if (!is_in(graph, party) || !is_in(graph, source)) return;
  const Wording wording = wording_of(incident.kind);
  findings.add(wording.message, {source}, [&] {
    const FlatUse use = graph.use(party.task, party.arg);
    Finding finding{std::string(wording.code), wording.severity,
                    fmt::format(fmt::runtime(wording.message), findings.title(party.task),
                                findings.tensor_name(use.tensor),
                                findings.tensor_name(graph.use(source.task, source.arg).tensor),
                                members_of(incident, *graph.task(party.task).record))};
    if (incident.source != kNoIndex) finding.accesses.push_back(findings.access("read", source));
    if (!incident.elements.empty()) {
      finding.accesses.push_back(findings.access("write", party));
      finding.elements = findings.elements(use.tensor, shifted(incident.elements, use.shift));
    }
    finding.remedy = wording.remedy;
    return finding;
  });
}

void report_undefined_results(const Observations& seen, std::uint32_t tensor,
                              const FlatGraph& graph, Findings& findings) {
  const std::string name = findings.tensor_name(tensor);
  std::map<std::uint32_t, Runs> by_origin;
  for (const auto& [run, origin] :
       seen.definedness.within(tensor, {{0, graph.tensors()[tensor].record->elements}})) {
    append(by_origin[origin], run);
  }
  for (const auto& [origin, runs] : by_origin) {
    if (runs.empty()) continue;
    if (origin == Definedness::kUnwritten) {
      findings.add("unwritten " + std::to_string(tensor), {}, [&] {
        return Finding{.code = std::string(name_of(ErrorCode::kUnwrittenOutput)),
                       .severity = Severity::kNote,
                       .message = fmt::format("nothing writes some elements of {}", name),
                       .elements = findings.elements(tensor, runs),
                       .remedy = "write all of it, or declare it INOUT"};
      });
      continue;
    }
    const Incident& spoiler = seen.spoilers[origin];
    const Party party{graph.task_numbered(spoiler.task), spoiler.arg};
    findings.add("spoiled", {party}, [&] {
      const FlatUse use = graph.use(party.task, party.arg);
      const std::string source = findings.tensor_name(use.tensor);
      return Finding{
          .code = std::string(name_of(ErrorCode::kUninitializedRead)),
          .message = fmt::format("{} reads elements of {} that nothing has written, and the result "
                                 "depends on them: {}",
                                 findings.title(party.task), source,
                                 findings.elements(tensor, runs).description),
          .accesses = {findings.access("read", party)},
          .elements = findings.elements(use.tensor, shifted(spoiler.elements, use.shift)),
          .remedy = use.tensor < graph.top().argument_count
                        ? fmt::format("declare {} INOUT to start from the caller's values, or "
                                      "write the elements first",
                                      source)
                        : "write the elements first"};
    });
  }
}

}  // namespace

void report_kernels(const Observations& seen, bool finished, const FlatGraph& graph,
                    const CheckOptions& options, Findings& findings) {
  for (const Incident& incident : seen.incidents) report(incident, graph, findings);
  if (!finished || options.declarations == Declarations::kExact) return;
  for (std::uint32_t tensor = 0; tensor < graph.top().argument_count; ++tensor) {
    if (is_returned(graph.tensors()[tensor].record->direction))
      report_undefined_results(seen, tensor, graph, findings);
  }
}

}  // namespace lockstep::conformance
