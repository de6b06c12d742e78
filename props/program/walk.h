// Visits the parts of a program, const or not. A visitor must not change a list of steps.
#pragma once

#include <concepts>
#include <type_traits>
#include <vector>

#include "props/program/program.h"

namespace lockstep::props {

template <class Part, class Whole>
using ConstLike = std::conditional_t<std::is_const_v<Whole>, const Part, Part>;

// The step as a `Kind`, which is one of its alternatives or Task; null if it is not one.
template <class Kind, class MaybeConstStep>
ConstLike<Kind, MaybeConstStep>* step_as(MaybeConstStep& step) {
  return std::visit(
      []<class Held>(Held& held) -> ConstLike<Kind, MaybeConstStep>* {
        if constexpr (std::derived_from<Held, Kind>) return &held;
        return nullptr;
      },
      step);
}

// In submission order, with a scope before its own steps.
template <class MaybeConstScope, class Visit>
void for_each_step(MaybeConstScope& scope, const Visit& visit) {
  for (auto& step : scope.steps) {
    visit(step);
    if (auto* inner = std::get_if<Scope>(&step)) for_each_step(*inner, visit);
  }
}

// The pointers last until a list of steps changes.
template <class Kind, class MaybeConstBody>
std::vector<ConstLike<Kind, MaybeConstBody>*> steps_of(MaybeConstBody& body) {
  std::vector<ConstLike<Kind, MaybeConstBody>*> found;
  for_each_step(body.root, [&](auto& step) {
    if (auto* wanted = step_as<Kind>(step)) found.push_back(wanted);
  });
  return found;
}

// The step's own values, in the order in which they are worked out.
template <class MaybeConstStep, class Visit>
void for_each_value(MaybeConstStep& step, const Visit& visit) {
  if (auto* task = step_as<Task>(step)) {
    for (auto& value : task->scalars) visit(value);
  }
  if (auto* task = step_as<KernelTask>(step); task != nullptr && task->predicate) {
    visit(task->predicate->constant);
  }
  if (auto* write = step_as<ElementWrite>(step)) visit(write->value);
}

// The step's own views, with those that its values read.
template <class MaybeConstStep, class Visit>
void for_each_view(MaybeConstStep& step, const Visit& visit) {
  if (auto* task = step_as<Task>(step)) {
    for (auto& view : task->args) visit(view);
  }
  if (auto* task = step_as<KernelTask>(step); task != nullptr && task->predicate) {
    visit(task->predicate->operand);
  }
  if (auto* write = step_as<ElementWrite>(step)) visit(write->view);
  for_each_value(step, [&](auto& value) {
    if (auto* read = std::get_if<ElementRead>(&value)) visit(read->view);
  });
}

template <class MaybeConstBody, class Visit>
void for_each_view_in(MaybeConstBody& body, const Visit& visit) {
  for_each_step(body.root, [&](auto& step) { for_each_view(step, visit); });
}

template <class Test>
bool any_value(const Body& body, const Test& test) {
  bool found = false;
  for_each_step(body.root, [&](const Step& step) {
    for_each_value(step, [&](const Value& value) { found = found || test(value); });
  });
  return found;
}

// The top level, and then each graph.
template <class MaybeConstProgram>
std::vector<ConstLike<Body, MaybeConstProgram>*> bodies_of(MaybeConstProgram& program) {
  std::vector<ConstLike<Body, MaybeConstProgram>*> bodies{&program};
  for (auto& [name, graph] : program.graphs) bodies.push_back(&graph);
  return bodies;
}

}  // namespace lockstep::props
