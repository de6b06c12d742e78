#include "conformance/sources/body_text.h"

#include <fmt/core.h>

#include "conformance/text/json_text.h"

namespace lockstep::conformance {

void BodyText::add_line(std::string_view line) {
  text_.append(std::size_t{2} * depth_, ' ').append(line).append("\n");
}

void BodyText::open_scope(bool manual) {
  if (manual || in_manual_scope()) ++manual_depth_;
  add_line(in_manual_scope() ? "PTO2_SCOPE(PTO2ScopeMode::MANUAL) {" : "PTO2_SCOPE() {");
  ++depth_;
}

void BodyText::close_scope() {
  if (in_manual_scope()) --manual_depth_;
  --depth_;
  add_line("}");
}

TaskNumbers BodyText::edges_of(const TaskText& task) {
  std::vector<Hazards::Touch> touches;
  touches.reserve(task.tensors.size() + 1);
  for (const auto& [view, access, no_dep] : task.tensors) {
    touches.push_back(
        {view.buffer, view.selection.elements, access, !no_dep && !in_manual_scope()});
  }
  if (task.predicate) {
    const ViewExpression& element = task.predicate->element;
    touches.push_back({element.buffer, element.selection.elements, Access::kRead, false});
  }
  TaskNumbers edges = hazards_.add(tasks_, touches);
  edges.insert(task.after.begin(), task.after.end());
  return task.is_graph_call ? TaskNumbers() : edges;
}

std::uint32_t BodyText::add_task(const TaskText& task) {
  add_line("{  // " + task.comment);
  ++depth_;
  add_line(task.is_graph_call ? "GraphTaskArgs args;" : "CoreTaskArgs args;");
  for (std::size_t index = 0; index < task.tensors.size(); ++index) {
    const auto& [view, access, no_dep] = task.tensors[index];
    add_line(fmt::format("ChipTensor v{} = {};", index, view.text));
    if (no_dep) add_line(fmt::format("v{}.manual_dep = true;", index));
    add_line(fmt::format("args.add_{}(v{});", access == Access::kReduce ? "inout" : name_of(access),
                         index));
  }
  if (!task.scalars.empty()) add_line(fmt::format("args.add_scalar({});", joined(task.scalars)));
  if (!task.blocks.empty())
    add_line(fmt::format("args.launch_spec.set_block_num({});", task.blocks));
  if (task.sync_start) add_line("args.launch_spec.set_require_sync_start(true);");
  if (task.predicate) {
    add_line(fmt::format("const ChipTensor operand = {};", task.predicate->element.text));
    add_line("CoreTaskPredicate predicate;");
    add_line("predicate.operand.tensor = &operand;");
    add_line("predicate.operand.ndims = operand.ndims;");
    add_line(fmt::format("predicate.op = PredicateOp::{};", task.predicate->op));
    add_line(fmt::format("predicate.target = {};", task.predicate->target));
    add_line("args.set_predicate(predicate);");
  }
  std::vector<std::string> ids;
  for (const std::uint32_t earlier : edges_of(task)) ids.push_back(fmt::format("id[{}]", earlier));
  if (!ids.empty()) {
    add_line(fmt::format("const PTO2TaskId after[] = {{{}}};", joined(ids)));
    add_line(fmt::format("args.set_dependencies(after, {});", ids.size()));
  }
  add_line(fmt::format("id[{}] = {};", tasks_, task.submission));
  --depth_;
  add_line("}");
  return tasks_++;
}

std::string BodyText::as_function(std::string_view signature) const {
  const std::string ids = tasks_ == 0 ? "" : fmt::format("  PTO2TaskId id[{}];\n", tasks_);
  return fmt::format("{} {{\n{}{}}}\n", signature, ids, text_);
}

}  // namespace lockstep::conformance
