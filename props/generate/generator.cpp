#include "props/generate/generator.h"

#include <algorithm>

#include "props/generate/calls.h"
#include "props/generate/cooperation.h"
#include "props/generate/draft.h"
#include "props/generate/extremes.h"
#include "props/generate/looseness.h"
#include "props/generate/operands.h"
#include "props/generate/patterns.h"
#include "props/generate/tasks.h"
#include "props/generate/views.h"
#include "props/program/limits.h"
#include "props/program/walk.h"

namespace lockstep::props {
namespace {

constexpr std::size_t kDeepestScope = 6;
constexpr std::size_t kDeepestDraft = 3;

std::size_t some_task_count(Choices& choices, std::uint32_t usual) {
  // The last pattern overshoots the goal, and outputs are completed after it.
  if (usual != 0) return choices.between(usual / 2, usual * 5 / 6);
  switch (choices.weighted({15, 66, 17, 2})) {
    case 0: return choices.between(0, 5);
    case 1: return choices.between(6, 34);
    case 2: return choices.between(35, 80);
    default: return choices.between(81, 300);
  }
}

TensorIndex declare_some_tensor(Draft& draft, Direction direction) {
  const DType dtype = draft.some_dtype();
  const TensorIndex index = draft.declare(dtype, some_shape(draft), direction);
  if (!is_staged(direction) && draft.choices().percent(50)) {
    add_writer(draft, draft.resolve({index}));
  }
  return index;
}

void declare_first_tensors(Draft& draft) {
  constexpr std::array kDirections{Direction::kInOut, Direction::kIn, Direction::kOut,
                                   Direction::kTemp};
  for (std::uint32_t count = draft.choices().between(1, 4); count > 0; --count) {
    const std::size_t direction = draft.choices().weighted(
        {5, 2, draft.weight(Feature::kOuts, 3), draft.weight(Feature::kTemps, 2)});
    declare_some_tensor(draft, kDirections[direction]);
  }
}

void add_tasks_until(Draft& draft, std::size_t goal);

// It suits arguments of any one shape, and often of any one dtype.
void draft_elementwise_graph(Draft& graph) {
  Choices& choices = graph.choices();
  graph.turn_off(Feature::kTransposes);
  graph.turn_off(Feature::kMatmuls);
  const DType dtype = graph.some_dtype();
  const Shape shape = some_shape(graph);
  std::vector<TensorIndex> params(choices.between(2, 4));
  for (TensorIndex& param : params) param = graph.declare(dtype, shape, Direction::kInOut);
  for (std::uint32_t tasks = choices.between(2, 5); tasks > 0; --tasks) {
    add_writer(graph, graph.resolve({choices.pick(params)}));
  }
}

Contract some_graph(Draft& caller) {
  Choices& choices = caller.choices();
  const std::vector<Contract>& known = caller.library().contracts;
  if (!known.empty() && choices.percent(40)) {
    // Nesting large graphs would multiply their sizes.
    if (const Contract& old = choices.pick(known); old.tasks <= 16) return old;
  }
  Draft graph = caller.start_graph();
  if (choices.percent(30)) {
    draft_elementwise_graph(graph);
  } else {
    const std::size_t goal = choices.percent(6) ? choices.between(12, 24) : choices.between(0, 8);
    if (goal > 0 || choices.percent(50)) declare_first_tensors(graph);
    if (graph.sometimes(Feature::kTemps, goal > 0 ? 70 : 0)) add_staging_temp(graph);
    add_tasks_until(graph, goal);
  }
  return std::move(graph).finish_graph();
}

void add_scope(Draft& draft, std::size_t goal, std::uint32_t most_tasks = 10) {
  Choices& choices = draft.choices();
  draft.open_scope();
  std::vector<TensorIndex> temps(draft.has(Feature::kTemps) ? choices.between(1, 2) : 0);
  for (TensorIndex& temp : temps) temp = declare_some_tensor(draft, Direction::kTemp);
  for (const TensorIndex temp : temps) {
    if (choices.percent(50)) add_writer(draft, draft.resolve(some_view(draft, temp)));
  }
  add_tasks_until(draft, std::min(goal, draft.task_count() + choices.between(0, most_tasks)));
  // What a temp holds shows in the result only if something carries it out of the scope.
  for (const TensorIndex temp : temps) {
    const Argument arg = draft.resolve(choices.percent(50) ? some_view(draft, temp) : View{temp});
    if (draft.can_read(arg)) add_reader(draft, arg);
  }
  draft.close_scope();
}

// A ring wraps only when one scope follows another at its depth, and the last ring serves all
// depths from 3 on.
void add_scope_series(Draft& draft, std::size_t goal) {
  Choices& choices = draft.choices();
  // The rest is left for the scopes inside, and for planted mistakes.
  const std::size_t depth =
      choices.percent(2) ? kMaxScopeDepth - 3 : choices.weighted({5, 2, 3, 3, 1});
  while (draft.scope_depth() < depth) {
    draft.open_scope();
    if (depth > kDeepestScope) continue;
    if (draft.sometimes(Feature::kTemps, 30)) declare_some_tensor(draft, Direction::kTemp);
    if (choices.percent(30)) add_some_task(draft);
  }
  const std::uint32_t most_tasks = choices.percent(50) ? 2 : 6;
  for (std::size_t turn = 0; turn < goal && draft.task_count() < goal; ++turn) {
    add_scope(draft, goal, most_tasks);
    if (choices.percent(15)) add_some_task(draft);
    if (draft.scope_depth() > 0 && choices.percent(10)) {
      draft.close_scope();
      draft.open_scope();
    }
  }
  while (draft.scope_depth() > 0) draft.close_scope();
}

void add_tasks_until(Draft& draft, std::size_t goal) {
  // A scope may add no task, so the turns are counted too.
  for (std::size_t turn = draft.task_count(); turn < goal && draft.task_count() < goal; ++turn) {
    const std::size_t room = goal - draft.task_count();
    switch (draft.choices().weighted({
        draft.call_depth() == 0 ? 140U : 50U,  // A graph has few turns to spend on the rest.
        draft.weight(Feature::kTilings, room >= 4 ? 12 : 0),
        draft.weight(Feature::kInterleavings, 10),
        draft.weight(Feature::kRepeatedViews, 6),
        draft.weight(Feature::kFans, room >= 12 ? 8 : 0),
        draft.weight(Feature::kStamps, 13),
        draft.weight(Feature::kScopes, draft.scope_depth() < kDeepestScope ? 24 : 0),
        draft.weight(Feature::kGraphs, draft.call_depth() < kDeepestDraft ? 30 : 0),
        draft.weight(Feature::kReductions, 6),
        draft.weight(Feature::kAwaits, 7),
        draft.weight(Feature::kSyncStart, room >= 3 ? 6 : 0),
        draft.weight(Feature::kLooseness, 6),
        draft.weight(Feature::kDummies, 14),
        draft.weight(Feature::kPredicates, 5),
        draft.weight(Feature::kElements, 9),
        draft.weight(Feature::kLateElements, draft.has(Feature::kElements) ? 20 : 0),
    })) {
      case 0: add_some_task(draft); break;
      case 1: add_tiling(draft); break;
      case 2: add_interleaving(draft); break;
      case 3: add_repeats(draft); break;
      case 4: add_fan(draft); break;
      case 5: add_wide_stamp(draft); break;
      case 6: add_scope(draft, goal); break;
      case 7: add_calls(draft, some_graph(draft)); break;
      case 8: add_reductions(draft); break;
      case 9: add_counter(draft); break;
      case 10: add_rival_groups(draft); break;
      case 11: add_loose_stamps(draft); break;
      case 12: add_dummy(draft); break;
      case 13: add_guarded_fill(draft); break;
      case 14: add_element_writes(draft); break;
      default: add_late_elements(draft); break;
    }
  }
}

std::vector<Range> unwritten_ranges(const std::vector<History>& history) {
  const auto is_written = [](History past) { return past.initialised; };
  std::vector<Range> ranges;
  for (auto start = std::ranges::find_if_not(history, is_written); start != history.end();) {
    const auto stop = std::find_if(start, history.end(), is_written);
    ranges.push_back({start - history.begin(), stop - history.begin()});
    start = std::find_if_not(stop, history.end(), is_written);
  }
  return ranges;
}

// Writes only the gaps, since one whole write would hide all that came before.
void complete_outputs(Draft& draft) {
  constexpr std::size_t kMostGaps = 4;
  const std::vector<TensorIndex> tensors = draft.live_tensors();
  for (const TensorIndex index : tensors) {
    if (draft.tensor(index).direction != Direction::kOut) continue;
    const std::vector<Range> gaps = unwritten_ranges(draft.history(index));
    if (gaps.size() > kMostGaps) {
      draft.stage(index);
      continue;
    }
    for (const Range& gap : gaps) {
      add_writer(draft, draft.resolve(flat_view(index, draft.tensor(index).shape, gap)));
    }
  }
}

void allow_early_dispatch(Program& program, Choices& choices) {
  const bool everywhere = choices.percent(50);
  for (Body* body : bodies_of(program)) {
    for (KernelTask* task : steps_of<KernelTask>(*body)) {
      task->early_dispatch = everywhere || choices.percent(50);
    }
  }
}

Program valid_program(Choices& choices, bool late_elements, std::uint32_t usual_tasks) {
  const std::size_t goal = some_task_count(choices, usual_tasks);
  Draft draft(choices);
  if (!late_elements || !choices.percent(50)) draft.turn_off(Feature::kLateElements);
  if (goal > 0 || choices.percent(50)) declare_first_tensors(draft);
  if (usual_tasks == 0 && choices.percent(10)) {
    if (choices.percent(50)) add_tasks_until(draft, goal / 2);
    const bool in_a_scope = draft.sometimes(Feature::kScopes, 30);
    if (in_a_scope) draft.open_scope();
    (choices.percent(22) ? add_crowd : add_extreme)(draft);
    if (in_a_scope) draft.close_scope();
    add_tasks_until(draft, draft.task_count() + goal / 2);
  }
  if (draft.sometimes(Feature::kScopes, 50)) add_scope_series(draft, goal);
  add_tasks_until(draft, goal);
  complete_outputs(draft);
  const bool loose = draft.has(Feature::kLooseness);
  const bool early = draft.sometimes(Feature::kEarlyDispatch, 50);
  Program program = std::move(draft).finish();
  if (early) allow_early_dispatch(program, choices);
  if (loose) loosen(program, choices);
  order_loose_tasks(program);
  return program;
}

}  // namespace

Generated generate_case(Choices& choices, GeneratorOptions options) {
  // Decided first, so that a fuzzer's input reaches it however short it is.
  const bool faulty = options.mistakes == Mistakes::kOne ||
                      (options.mistakes == Mistakes::kSometimes && choices.percent(25));
  Choices for_mistake(faulty ? choices.below(1 << 24) : 0);
  Generated generated{valid_program(choices, options.late_elements && !faulty, options.tasks)};
  if (faulty) generated.mistake = plant_mistake(generated.program, for_mistake);
  return generated;
}

}  // namespace lockstep::props
