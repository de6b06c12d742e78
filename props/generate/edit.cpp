#include "props/generate/edit.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <unordered_set>

namespace lockstep::props {
namespace {

void collect_scopes(Scope& scope, std::vector<Scope*>& scopes) {
  scopes.push_back(&scope);
  for (Step& step : scope.steps) {
    if (auto* inner = std::get_if<Scope>(&step)) collect_scopes(*inner, scopes);
  }
}

void drop_from(Scope& scope, std::size_t first, std::size_t count, std::size_t& seen) {
  std::vector<Step> kept;
  for (Step& step : scope.steps) {
    if (auto* inner = std::get_if<Scope>(&step)) {
      drop_from(*inner, first, count, seen);
    } else if (const std::size_t task = seen++; task >= first && task - first < count) {
      continue;
    }
    kept.push_back(std::move(step));
  }
  scope.steps = std::move(kept);
}

void make_names_unique(Program& program) {
  std::unordered_set<std::string> taken;
  for (std::size_t position = 0; position < program.tensors.size(); ++position) {
    std::string& name = program.tensors[position].name;
    while (!taken.insert(name).second) name += '_' + std::to_string(position);
  }
}

}  // namespace

std::vector<Scope*> scopes_of(Program& program) {
  std::vector<Scope*> scopes;
  collect_scopes(program.root, scopes);
  return scopes;
}

void renumber_tensors(Program& program) {
  std::vector<TensorIndex> renumbered(program.tensors.size());
  std::vector<Tensor> table;
  table.reserve(program.tensors.size());
  for (Scope* scope : scopes_of(program)) {
    for (TensorIndex& index : scope->tensors) {
      table.push_back(std::move(program.tensor(index)));
      index = renumbered[std::to_underlying(index)] = static_cast<TensorIndex>(table.size() - 1);
    }
  }
  program.tensors = std::move(table);
  for (KernelTask* task : kernel_tasks(program)) {
    for (View& view : task->args) view.tensor = renumbered[std::to_underlying(view.tensor)];
  }
}

void drop_tasks(Program& program, std::size_t first, std::size_t count) {
  std::size_t seen = 0;
  drop_from(program.root, first, count, seen);
  std::unordered_set<std::string> names;
  for (KernelTask* task : kernel_tasks(program)) {
    std::erase_if(task->after, [&](const std::string& name) { return !names.contains(name); });
    names.insert(task->name);
  }
}

void flatten_scope(Program& program, std::size_t position) {
  const std::vector<Scope*> scopes = scopes_of(program);
  for (Scope* parent : scopes) {
    const auto step = std::ranges::find_if(
        parent->steps, [&](Step& other) { return std::get_if<Scope>(&other) == scopes[position]; });
    if (step == parent->steps.end()) continue;
    Scope inner = std::move(*scopes[position]);
    parent->tensors.insert(parent->tensors.end(), inner.tensors.begin(), inner.tensors.end());
    parent->steps.insert(parent->steps.erase(step), std::make_move_iterator(inner.steps.begin()),
                         std::make_move_iterator(inner.steps.end()));
    break;
  }
  renumber_tensors(program);
  make_names_unique(program);
}

}  // namespace lockstep::props
