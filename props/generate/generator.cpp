#include "props/generate/generator.h"

#include <algorithm>

#include "props/generate/draft.h"
#include "props/generate/patterns.h"
#include "props/generate/tasks.h"
#include "props/generate/views.h"

namespace lockstep::props {
namespace {

constexpr std::size_t kDeepestScope = 4;

std::size_t some_task_count(Choices& choices) {
  switch (choices.weighted({15, 66, 17, 2})) {
    case 0: return choices.between(0, 5);
    case 1: return choices.between(6, 26);
    case 2: return choices.between(27, 60);
    default: return choices.between(61, 300);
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

void add_scope(Draft& draft, std::size_t goal) {
  Choices& choices = draft.choices();
  draft.open_scope();
  std::vector<TensorIndex> temps(draft.has(Feature::kTemps) ? choices.between(1, 2) : 0);
  for (TensorIndex& temp : temps) temp = declare_some_tensor(draft, Direction::kTemp);
  for (const TensorIndex temp : temps) {
    if (choices.percent(50)) add_writer(draft, draft.resolve(some_view(draft, temp)));
  }
  add_tasks_until(draft, std::min(goal, draft.task_count() + choices.between(0, 10)));
  // What a temp holds shows in the result only if something carries it out of the scope.
  for (const TensorIndex temp : temps) {
    const Argument arg = draft.resolve(choices.percent(50) ? some_view(draft, temp) : View{temp});
    if (draft.can_read(arg)) add_reader(draft, arg);
  }
  draft.close_scope();
}

void add_tasks_until(Draft& draft, std::size_t goal) {
  // A scope may add no task, so the turns are counted too.
  for (std::size_t turn = draft.task_count(); turn < goal && draft.task_count() < goal; ++turn) {
    const std::size_t room = goal - draft.task_count();
    switch (draft.choices().weighted({
        140,
        draft.weight(Feature::kTilings, room >= 4 ? 12 : 0),
        draft.weight(Feature::kInterleavings, 10),
        draft.weight(Feature::kRepeatedViews, 6),
        draft.weight(Feature::kFans, room >= 12 ? 8 : 0),
        draft.weight(Feature::kStamps, 7),
        draft.weight(Feature::kScopes, draft.scope_depth() < kDeepestScope ? 16 : 0),
    })) {
      case 0: add_some_task(draft); break;
      case 1: add_tiling(draft); break;
      case 2: add_interleaving(draft); break;
      case 3: add_repeats(draft); break;
      case 4: add_fan(draft); break;
      case 5: add_wide_stamp(draft); break;
      default: add_scope(draft, goal); break;
    }
  }
}

std::vector<Range> unwritten_ranges(const std::vector<std::uint8_t>& written) {
  std::vector<Range> ranges;
  for (auto start = std::ranges::find(written, 0); start != written.end();) {
    const auto stop = std::find(start, written.end(), 1);
    ranges.push_back({start - written.begin(), stop - written.begin()});
    start = std::find(stop, written.end(), 0);
  }
  return ranges;
}

// Writes only the gaps, since one whole write would hide all that came before.
void complete_outputs(Draft& draft) {
  constexpr std::size_t kMostGaps = 4;
  const std::vector<TensorIndex> tensors = draft.live_tensors();
  for (const TensorIndex index : tensors) {
    if (draft.tensor(index).direction != Direction::kOut) continue;
    const std::vector<Range> gaps = unwritten_ranges(draft.written(index));
    if (gaps.size() > kMostGaps) {
      draft.stage(index);
      continue;
    }
    for (const Range& gap : gaps) {
      add_writer(draft, draft.resolve(flat_view(index, draft.tensor(index).shape, gap)));
    }
  }
}

Program valid_program(Choices& choices) {
  const std::size_t goal = some_task_count(choices);
  Draft draft(choices);
  if (goal > 0 || choices.percent(50)) declare_first_tensors(draft);
  if (choices.percent(2)) {
    if (choices.percent(50)) add_tasks_until(draft, goal / 2);
    add_crowd(draft);
    add_tasks_until(draft, draft.task_count() + goal / 2);
  }
  add_tasks_until(draft, goal);
  complete_outputs(draft);
  return std::move(draft).finish();
}

}  // namespace

Generated generate_case(Choices& choices, GeneratorOptions options) {
  // Decided first, so that a fuzzer's input reaches it however short it is.
  const bool faulty = options.mistakes == Mistakes::kOne ||
                      (options.mistakes == Mistakes::kSometimes && choices.percent(25));
  Choices for_mistake(faulty ? choices.below(1 << 24) : 0);
  Generated generated{valid_program(choices)};
  if (faulty) generated.mistake = plant_mistake(generated.program, for_mistake);
  return generated;
}

}  // namespace lockstep::props
