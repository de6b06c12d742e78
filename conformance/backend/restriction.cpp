// The one generator draws a program, and then whatever the backend lacks is taken out of it.
#include "conformance/backend/restriction.h"

#include <algorithm>

#include "props/generate/edit.h"
#include "props/generate/generator.h"
#include "props/generate/inlining.h"
#include "props/program/signature.h"
#include "props/program/walk.h"
#include "props/reference/conflicts.h"
#include "runtime/base/random.h"

namespace lockstep::conformance {
namespace {

using props::Body;
using props::Program;
using props::Step;

constexpr std::uint32_t kMostDraws = 16;

bool allows(const Features& supported, const Features& needed) {
  return std::ranges::includes(supported, needed);
}

// Takes off the marks that a task can do without.
void simplify_tasks(Body& body, const Features& features) {
  if (!features.contains(feature::kManualOrder) || !features.contains(feature::kAfter))
    tighten(body);
  if (!features.contains(feature::kAfter)) {
    for (props::Task* task : tasks_of(body)) task->after.clear();
  }
  for (props::KernelTask* task : props::steps_of<props::KernelTask>(body)) {
    if (!features.contains(feature::kPredicates)) task->predicate.reset();
    if (!features.contains(feature::kBlocks)) task->blocks = 1;
    if (!features.contains(feature::kSyncStart)) task->sync_start = false;
  }
}

void drop_unsupported(Body& body, const Features& features) {
  const auto is_unsupported = [&](props::TensorIndex index) {
    return !body.is_param(index) && !allows(features, features_of(body.tensor(index)));
  };
  for (std::size_t position = leaf_steps(body).size(); position-- > 0;) {
    const Step& step = *leaf_steps(body)[position];
    bool goes = !allows(features, features_of(step));
    for_each_view(step, [&](const props::View& view) { goes |= is_unsupported(view.tensor); });
    if (goes) drop_steps(body, position, 1);
  }
  for (props::Scope* scope : scopes_of(body)) std::erase_if(scope->tensors, is_unsupported);
  for (auto* task : props::steps_of<props::AllocationTask>(body))
    std::erase_if(task->tensors, is_unsupported);
  renumber_tensors(body);
}

// Gives every tensor contents, so that a task does not depend on one that has been dropped.
void initialise_tensors(Body& body, const Features& features) {
  for (props::Tensor& tensor : body.tensors) {
    if (tensor.direction == Direction::kOut) tensor.direction = Direction::kInOut;
    if (std::holds_alternative<std::monostate>(tensor.contents) &&
        (tensor.direction != Direction::kTemp || features.contains(feature::kInitialValues))) {
      tensor.contents = props::Fill{1};
    }
  }
}

// Does with a task what each temp's initial value did. Those of allocation tasks lose theirs.
void replace_initial_values(Body& body) {
  // Inner scopes first, since adding a step moves those behind it.
  std::vector<props::Scope*> scopes = scopes_of(body);
  std::ranges::reverse(scopes);
  for (props::Scope* scope : scopes) {
    for (const props::TensorIndex index : scope->tensors) {
      const auto* fill = std::get_if<props::Fill>(&body.tensor(index).contents);
      if (fill == nullptr || body.tensor(index).direction != Direction::kTemp) continue;
      scope->steps.insert(scope->steps.begin(),
                          kernel_task(props::Kernel::kFill, {{index}}, {fill->value}));
    }
  }
  for (props::Tensor& tensor : body.tensors) {
    if (tensor.direction == Direction::kTemp) tensor.contents = {};
  }
}

// Drops the tasks that the interpreter refuses, for as long as it names one.
void repair(Program& program, const Features& features) {
  if (interpret(program)) return;
  for (Body* body : bodies_of(program)) initialise_tensors(*body, features);
  for (props::Verdict verdict; !(verdict = interpret(program)) && !verdict.error().task.empty();) {
    const props::Task* refused = tasks_of(program)[std::to_underlying(verdict.error().task[0])];
    const std::vector<Step*> steps = leaf_steps(program);
    const auto step = std::ranges::find(
        steps, refused, [](const Step* one) { return props::step_as<props::Task>(*one); });
    drop_steps(program, step - steps.begin(), 1);
  }
}

void restrict_to(const Features& features, Program& program) {
  if (!features.contains(feature::kGraphs) && !program.graphs.empty())
    program = inlined(program).value_or(program);
  for (Body* body : bodies_of(program)) {
    simplify_tasks(*body, features);
    if (!features.contains(feature::kInitialValues)) replace_initial_values(*body);
    while (!features.contains(feature::kScopes) && scopes_of(*body).size() > 1) {
      tighten(*body);
      flatten_scope(*body, 1);
    }
    drop_unsupported(*body, features);
  }
}

bool has_race(const Program& program) {
  return is_built(interpret(program)) && find_race(program).has_value();
}

}  // namespace

Program generate_within(const Features& features, std::uint64_t seed) {
  const bool takes_mistakes = features.contains(feature::kRefusals);
  Random further(seed);
  for (std::uint32_t draw = 1;; ++draw, seed = further.next()) {
    props::Choices choices(seed);
    const props::Generated drawn = generate_case(
        choices, {takes_mistakes ? props::Mistakes::kSometimes : props::Mistakes::kNone});
    Program program = drawn.program;
    // A hint has no meaning to conform to, so a backend need not know the key.
    for (Body* body : bodies_of(program)) {
      for (auto* task : props::steps_of<props::KernelTask>(*body)) task->early_dispatch = false;
    }
    if (draw == kMostDraws || allows(features, features_of(program, interpret(program))))
      return program;
    restrict_to(features, program);
    if (!drawn.mistake) repair(program, features);
    if (has_race(program)) {
      for (Body* body : bodies_of(program)) tighten(*body);
    }
    if (!tasks_of(program).empty() && allows(features, features_of(program, interpret(program))) &&
        !has_race(program)) {
      return program;
    }
  }
}

}  // namespace lockstep::conformance
