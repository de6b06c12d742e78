#include "props/generate/edit.h"

#include <algorithm>
#include <iterator>
#include <unordered_set>

#include "props/program/walk.h"

namespace lockstep::props {
namespace {

// Returns whether it moved a declaration.
bool drop_from(Scope& scope, std::size_t first, std::size_t count, std::size_t& seen) {
  bool moved = false;
  std::vector<Step> kept;
  for (Step& step : scope.steps) {
    if (auto* inner = std::get_if<Scope>(&step)) {
      moved = drop_from(*inner, first, count, seen) || moved;
    } else if (const std::size_t position = seen++; position >= first && position - first < count) {
      if (const auto* task = std::get_if<AllocationTask>(&step)) {
        scope.tensors.insert(scope.tensors.end(), task->tensors.begin(), task->tensors.end());
        moved = true;
      }
      continue;
    }
    kept.push_back(std::move(step));
  }
  scope.steps = std::move(kept);
  return moved;
}

std::vector<TensorIndex> params_of(const Body& body) {
  std::vector<TensorIndex> params(body.params.size());
  for (std::uint32_t param = 0; param < params.size(); ++param) params[param] = TensorIndex{param};
  return params;
}

template <class Item>
void drop_from_calls(Program& program, const std::string& graph, std::vector<Item> Task::* list,
                     std::uint32_t position) {
  for (Body* body : bodies_of(program)) {
    for (GraphCall* call : steps_of<GraphCall>(*body)) {
      std::vector<Item>& items = call->*list;
      if (call->graph == graph && position < items.size()) items.erase(items.begin() + position);
    }
    drop_dangling_references(*body);
  }
}

}  // namespace

std::vector<Scope*> scopes_of(Body& body) {
  std::vector<Scope*> scopes = steps_of<Scope>(body);
  scopes.insert(scopes.begin(), &body.root);
  return scopes;
}

std::vector<Step*> leaf_steps(Body& body) {
  std::vector<Step*> steps;
  for_each_step(body.root, [&](Step& step) {
    if (!std::holds_alternative<Scope>(step)) steps.push_back(&step);
  });
  return steps;
}

void renumber_tensors(Body& body) { renumber_tensors(body, params_of(body)); }

void renumber_tensors(Body& body, std::span<const TensorIndex> params) {
  std::vector<TensorIndex> renumbered(body.params.size() + body.tensors.size());
  Body table;
  table.tensors.reserve(body.tensors.size());
  for (const TensorIndex param : params) {
    renumbered[std::to_underlying(param)] = static_cast<TensorIndex>(table.params.size());
    table.params.push_back(body.name_at(param));
  }
  const auto declare = [&](std::vector<TensorIndex>& tensors) {
    for (TensorIndex& index : tensors) {
      index = renumbered[std::to_underlying(index)] =
          table.add_tensor(std::move(body.tensor(index)));
    }
  };
  declare(body.root.tensors);
  for_each_step(body.root, [&](Step& step) {
    if (auto* scope = std::get_if<Scope>(&step)) declare(scope->tensors);
    if (auto* task = std::get_if<AllocationTask>(&step)) declare(task->tensors);
    for_each_view(step,
                  [&](View& view) { view.tensor = renumbered[std::to_underlying(view.tensor)]; });
  });
  body.params = std::move(table.params);
  body.tensors = std::move(table.tensors);
}

void make_names_unique(Body& body) {
  std::unordered_set<std::string> taken(body.params.begin(), body.params.end());
  for (std::size_t position = 0; position < body.tensors.size(); ++position) {
    std::string& name = body.tensors[position].name;
    while (!taken.insert(name).second) name += '_' + std::to_string(position);
  }
}

TensorIndex add_filled_temp(Body& body, DType dtype, Shape shape, Scalar fill) {
  const std::string name = "extra" + std::to_string(body.tensors.size());
  return body.root.tensors.emplace_back(
      body.add_tensor({name, dtype, std::move(shape), Direction::kTemp, Fill{fill}}));
}

void drop_dangling_references(Body& body) {
  std::unordered_set<std::string> names;
  for (Task* task : tasks_of(body)) {
    std::erase_if(task->after, [&](const std::string& name) { return !names.contains(name); });
    std::erase_if(task->no_dep, [&](std::uint32_t arg) { return arg >= task->args.size(); });
    names.insert(task->name);
  }
}

void drop_steps(Body& body, std::size_t first, std::size_t count) {
  if (std::size_t seen = 0; drop_from(body.root, first, count, seen)) {
    renumber_tensors(body);
    make_names_unique(body);
  }
  drop_dangling_references(body);
}

void flatten_scope(Body& body, std::size_t position) {
  const std::vector<Scope*> scopes = scopes_of(body);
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
  renumber_tensors(body);
  make_names_unique(body);
}

void tighten(Body& body) {
  for (Scope* scope : scopes_of(body)) scope->manual = false;
  for (Task* task : tasks_of(body)) task->no_dep.clear();
}

void drop_param(Program& program, const std::string& graph, std::uint32_t position) {
  Body& body = program.graphs.at(graph);
  std::vector<TensorIndex> kept = params_of(body);
  kept.erase(kept.begin() + position);
  renumber_tensors(body, kept);
  drop_from_calls(program, graph, &Task::args, position);
}

void drop_scalar(Program& program, const std::string& graph, std::uint32_t position) {
  Body& body = program.graphs.at(graph);
  body.scalars.erase(body.scalars.begin() + position);
  for (Step* step : leaf_steps(body)) {
    for_each_value(*step, [&](Value& value) {
      const auto* index = std::get_if<ScalarIndex>(&value);
      if (index == nullptr || *index < ScalarIndex{position}) return;
      const std::uint32_t old = std::to_underlying(*index);
      value = old == position ? Value(Scalar(1)) : Value(ScalarIndex{old - 1});
    });
  }
  drop_from_calls(program, graph, &Task::scalars, position);
}

}  // namespace lockstep::props
