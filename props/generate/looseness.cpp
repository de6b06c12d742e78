#include "props/generate/looseness.h"

#include <algorithm>

#include "props/program/walk.h"
#include "props/reference/conflicts.h"

namespace lockstep::props {
namespace {

void loosen_scope(Scope& scope, std::uint32_t percent_marked, Choices& choices) {
  for (Step& step : scope.steps) {
    if (auto* inner = std::get_if<Scope>(&step)) {
      inner->manual = scope.manual || choices.percent(55);
      loosen_scope(*inner, percent_marked, choices);
    }
    Task* task = step_as<Task>(step);
    if (task == nullptr || !task->no_dep.empty() || !choices.percent(percent_marked)) continue;
    for (std::uint32_t arg = 0; arg < task->args.size(); ++arg) {
      if (choices.percent(60)) task->no_dep.push_back(arg);
    }
  }
}

bool has_looseness(const Body& body) {
  bool found = false;
  for_each_step(body.root, [&](const Step& step) {
    const Task* task = step_as<Task>(step);
    const auto* scope = std::get_if<Scope>(&step);
    found =
        found || (task != nullptr && !task->no_dep.empty()) || (scope != nullptr && scope->manual);
  });
  return found;
}

void order_frame(const Node& frame, Body& body) {
  const std::vector<Task*> tasks = tasks_of(body);
  const std::vector<BitSet> needed = real_conflicts(frame);
  std::vector<BitSet> ancestors = declared_conflicts(frame);
  std::vector<std::vector<TaskIndex>> after = after_edges(body);
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    for (const TaskIndex earlier : after[task]) ancestors[task].insert(std::to_underlying(earlier));
    for (std::size_t earlier = task; earlier-- > 0;) {
      if (!ancestors[task].contains(earlier)) {
        if (!needed[task].contains(earlier)) continue;
        after[task].push_back(static_cast<TaskIndex>(earlier));
        // A name of its own, since a later task may have taken the one it had.
        tasks[earlier]->name = 'w' + std::to_string(earlier);
        ancestors[task].insert(earlier);
      }
      ancestors[task].insert_all(ancestors[earlier]);
    }
  }
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    tasks[task]->after.clear();
    for (const TaskIndex earlier : after[task]) {
      tasks[task]->after.push_back(tasks[std::to_underlying(earlier)]->name);
    }
  }
}

}  // namespace

void loosen(Program& program, Choices& choices) {
  constexpr std::array kPercentsMarked{0U, 8U, 20U, 60U};
  for (Body* body : bodies_of(program))
    loosen_scope(body->root, choices.pick(kPercentsMarked), choices);
}

void order_loose_tasks(Program& program) {
  std::vector<Body*> loose = bodies_of(program);
  std::erase_if(loose, [](const Body* body) { return !has_looseness(*body); });
  if (loose.empty()) return;
  // Edges are only added, so what one call needs never spoils another.
  for_each_frame(expand(program).root, [&](const Node& frame) {
    const auto body = std::ranges::find(loose, frame.body);
    if (body != loose.end()) order_frame(frame, **body);
  });
}

}  // namespace lockstep::props
