#include "conformance/diagnose/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "conformance/check/finding.h"
#include "conformance/diagnose/timing.h"
#include "props/reference/interpreter.h"

namespace lockstep::conformance {
namespace {

constexpr std::size_t kMostElementsShown = 8;

std::string argument_name(std::size_t arg) { return fmt::format("argument {}", arg); }
std::string result_name(std::string_view tensor) { return "tensor " + in_quotes(tensor); }

std::string verdict_text(const Result<std::uint32_t>& verdict) {
  return verdict ? fmt::format("completes {} tasks", *verdict)
                 : fmt::format("fails with {}", name_of(verdict.error().code));
}

// Equal numbers may have other bits, as NaNs do.
std::string element_text(const std::byte* element, DType dtype) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, element, element_bytes(dtype));
  return fmt::format("{} (0x{:0{}x})", to_string(decode_element(element, dtype)), bits,
                     2 * element_bytes(dtype));
}

bool agree_at(const Values& left, const Values& right, std::size_t position) {
  const std::size_t width = element_bytes(left.dtype);
  const std::byte* first = &left.elements[position * width];
  const std::byte* second = &right.elements[position * width];
  if (std::equal(first, first + width, second)) return true;
  const std::vector<double>& tolerances = (left.tolerances.empty() ? right : left).tolerances;
  if (tolerances.empty() || tolerances[position] == 0) return false;
  return std::isinf(tolerances[position]) ||
         std::abs(decode_element(first, left.dtype).to_double() -
                  decode_element(second, left.dtype).to_double()) <= tolerances[position];
}

// Only the summary and the elements are filled in.
std::optional<Difference> compare(
    const Values& left, const Values& right,
    const std::function<bool(std::size_t position)>& is_excused = {}) {
  if (left.dtype != right.dtype || left.elements.size() != right.elements.size()) {
    return Difference{.summary = left.name + " has another size or dtype"};
  }
  Difference difference;
  const std::size_t width = element_bytes(left.dtype);
  const std::size_t elements = left.elements.size() / width;
  std::size_t differing = 0;
  for (std::size_t position = 0; position < elements; ++position) {
    if (agree_at(left, right, position) || (is_excused && is_excused(position))) continue;
    if (++differing > kMostElementsShown) continue;
    difference.elements.push_back({position,
                                   element_text(&left.elements[position * width], left.dtype),
                                   element_text(&right.elements[position * width], left.dtype)});
  }
  if (differing == 0) return std::nullopt;
  difference.summary =
      fmt::format("{} differs in {} of its {} elements", left.name, differing, elements);
  return difference;
}

std::string remark_on_inputs(const TaskValues& left, const TaskValues& right) {
  for (const auto& [arg, values] : left.inputs) {
    if (!right.inputs.contains(arg)) continue;
    if (const std::optional<Difference> before = compare(values, right.inputs.at(arg))) {
      return fmt::format("It started from other inputs, so look at how it was ordered: {}.",
                         before->summary);
    }
  }
  return "It read the same elements on both sides.";
}

bool left_as_found(const TaskValues& task, std::uint32_t arg, std::size_t position) {
  if (!task.inputs.contains(arg)) return false;
  const Values& before = task.inputs.at(arg);
  const std::size_t width = element_bytes(before.dtype);
  return std::memcmp(&before.elements[position * width],
                     &task.outputs.at(arg).elements[position * width], width) == 0;
}

std::optional<Difference> compare_task(const Side& left, const Side& right,
                                       const SubmissionPath& path) {
  const TaskValues& first = left.tasks.at(path);
  const TaskValues& second = right.tasks.at(path);
  const TaskGraph& graph = (left.graph.tasks.empty() ? right : left).graph;
  for (const auto& [arg, values] : first.outputs) {
    if (!second.outputs.contains(arg)) continue;
    std::optional<Difference> difference = compare(values, second.outputs.at(arg));
    if (!difference) continue;
    if (const std::optional<std::uint32_t> task = graph.find(path);
        task && graph.has_unordered_writer({*task, arg})) {
      difference = compare(values, second.outputs.at(arg), [&](std::size_t position) {
        return left_as_found(first, arg, position) || left_as_found(second, arg, position);
      });
      if (!difference) continue;
    }
    difference->summary =
        fmt::format("After it, {}. {}", difference->summary, remark_on_inputs(first, second));
    return difference;
  }
  return std::nullopt;
}

// Walks the tasks of `one` only. A side that failed stopped early, so its missing tasks say
// nothing.
std::optional<Difference> first_in(const Side& one, const Side& other, bool compare_values) {
  for (const SubmissionPath& path : std::views::keys(one.tasks)) {
    std::optional<Difference> difference;
    if (other.tasks.contains(path)) {
      if (compare_values) difference = compare_task(one, other, path);
    } else if (other.verdict) {
      difference = {.summary = fmt::format("It ran on {}, and not on {}.", one.name, other.name)};
    }
    if (!difference) continue;
    difference->task = path;
    return difference;
  }
  return std::nullopt;
}

std::optional<Difference> compare_verdicts(const Side& left, const Side& right) {
  const std::string first = verdict_text(left.verdict);
  const std::string second = verdict_text(right.verdict);
  if (first == second) return std::nullopt;
  const bool blame_left = left.at_fault && (!right.at_fault || left.at_fault < right.at_fault);
  return Difference{.task = blame_left ? left.at_fault : right.at_fault,
                    .summary = fmt::format("The verdicts differ: {} {}, and {} {}.", left.name,
                                           first, right.name, second)};
}

std::optional<Difference> compare_results(const Side& left, const Side& right) {
  for (std::size_t index = 0; index < std::min(left.results.size(), right.results.size());
       ++index) {
    if (std::optional<Difference> difference = compare(left.results[index], right.results[index])) {
      difference->summary = fmt::format(
          "No task's outputs differ, reductions apart, but at the end {}.", difference->summary);
      return difference;
    }
  }
  return std::nullopt;
}

TaskValues values_of(const GraphTask& task, const TaskContents& contents) {
  TaskValues values;
  for (std::uint32_t arg = 0; arg < contents.args.size(); ++arg) {
    const TensorUse& use = task.uses[arg];
    if (use.access == Access::kReduce) continue;
    const auto& [before, after] = contents.args[arg];
    if (before) values.inputs[arg] = {argument_name(arg), use.layout.dtype, *before};
    if (after) values.outputs[arg] = {argument_name(arg), use.layout.dtype, *after};
  }
  return values;
}

SubmissionPath path_of(const props::TaskPath& path) {
  SubmissionPath numbers;
  for (const props::TaskIndex index : path) numbers.push_back(std::to_underlying(index));
  return numbers;
}

}  // namespace

Side Side::of_run(std::string name, const RunRecord& record, const RunArgs& args) {
  Side side{.name = std::move(name), .verdict = record.verdict, .graph = record.graph};
  const TaskGraph& graph = record.graph;
  for (const auto& [task, contents] : record.arguments.tasks) {
    if (contents.interrupted) continue;
    side.tasks[graph.path_of(task)] = values_of(graph.tasks[task], contents);
  }
  for (const std::uint32_t task : tasks_at_fault(record)) {
    side.at_fault = std::min(graph.path_of(task), side.at_fault.value_or(graph.path_of(task)));
  }
  // A refusal leaves no graph, so only its message names the task.
  if (!record.verdict && !side.at_fault) {
    const Finding refusal = Finding::of(record.verdict.error());
    if (!refusal.accesses.empty()) side.at_fault = refusal.accesses.back().path;
  }
  for (const RunTensor& tensor : args.tensors()) {
    if (!record.verdict || !is_returned(tensor.direction)) continue;
    side.results.push_back({result_name(tensor.name),
                            tensor.dtype,
                            {tensor.destination.begin(), tensor.destination.end()}});
  }
  return side;
}

Result<Side> Side::of_interpreter(const props::Program& program, const Arch& arch,
                                  Runtime runtime) {
  Side side{"the interpreter"};
  props::Verdict verdict =
      props::interpret(program, arch, runtime, [&](props::ObservedArgument seen) {
        TaskValues& task = side.tasks[path_of(*seen.task)];
        if (seen.access == Access::kReduce) return;
        (seen.is_after ? task.outputs : task.inputs)[seen.arg] = {
            argument_name(seen.arg), seen.dtype, std::move(seen.bytes), std::move(seen.tolerances)};
      });
  if (!verdict) {
    const props::Refusal& refusal = verdict.error();
    if (refusal.error.code == ErrorCode::kOutOfMemory) return std::unexpected(refusal.error);
    side.verdict = std::unexpected(refusal.error);
    if (!refusal.task.empty()) side.at_fault = path_of(refusal.task);
    return side;
  }
  side.verdict = static_cast<std::uint32_t>(verdict->completed);
  for (props::Output& output : verdict->outputs) {
    const props::Tensor& tensor = program.tensor(output.tensor);
    side.results.push_back({result_name(tensor.name), tensor.dtype, std::move(output.bytes),
                            std::move(output.tolerances)});
  }
  return side;
}

std::optional<Difference> first_difference(const Side& left, const Side& right) {
  std::optional<Difference> first;
  // On a tie the earlier candidate stays, and one without a task comes after all with one.
  for (const std::optional<Difference>& candidate :
       {compare_verdicts(left, right), first_in(left, right, true), first_in(right, left, false),
        compare_results(left, right)}) {
    if (!candidate) continue;
    if (!first || (candidate->task && (!first->task || candidate->task < first->task))) {
      first = candidate;
    }
  }
  if (!first) return std::nullopt;
  first->left_name = left.name;
  first->right_name = right.name;
  return first;
}

}  // namespace lockstep::conformance
