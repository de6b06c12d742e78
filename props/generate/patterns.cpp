#include "props/generate/patterns.h"

#include <algorithm>

#include "props/generate/operands.h"
#include "props/generate/submission.h"
#include "props/generate/tasks.h"
#include "props/generate/views.h"

namespace lockstep::props {
namespace {

void add_access(Draft& draft, const Argument& arg, bool prefer_reading) {
  if (prefer_reading && draft.can_read(arg)) {
    add_reader(draft, arg);
  } else if (draft.choices().percent(50)) {
    add_writer(draft, arg);
  } else {
    add_lone_writer(draft, arg);
  }
}

void reorder(Choices& choices, std::vector<View>& tiles) {
  const std::size_t order = choices.weighted({2, 1, 1});
  if (order == 1) std::ranges::reverse(tiles);
  if (order != 2) return;
  for (View& tile : tiles) std::swap(tile, choices.pick(tiles));
}

// Rows, columns or a grid: 17 to 36 parts.
Shape many_parts(Choices& choices) {
  const std::uint32_t count = choices.between(17, 24);
  switch (choices.below(4)) {
    case 0: return {count};
    case 1: return {count, 1};
    case 2: return {1, count};
    default: return {choices.between(4, 6), choices.between(5, 6)};
  }
}

void add_tile_writers(Draft& draft, const std::vector<View>& tiles) {
  const bool lone = !draft.choices().percent(25);
  for (const View& tile : tiles) (lone ? add_lone_writer : add_writer)(draft, draft.resolve(tile));
}

void add_tile_readers(Draft& draft, const std::vector<View>& tiles) {
  const Tensor& buffer = draft.tensor(tiles.front().tensor);
  const TensorIndex mirror = draft.declare(buffer.dtype, buffer.shape, Direction::kOut);
  for (const View& tile : tiles) {
    add_transfer(draft, draft.resolve(tile), draft.resolve({mirror, tile.ops}));
  }
}

void add_whole_readers(Draft& draft, const Argument& whole) {
  Choices& choices = draft.choices();
  const std::uint32_t count = choices.percent(10) ? choices.between(17, 20) : choices.between(2, 4);
  for (std::uint32_t reader = 0; reader < count; ++reader) add_reader(draft, whole);
}

}  // namespace

void add_tiling(Draft& draft) {
  Choices& choices = draft.choices();
  const TensorIndex tensor = some_writable_tensor(draft);
  const Shape shape = draft.tensor(tensor).shape;
  Shape parts(shape.size(), 1);
  for (const std::uint32_t most : {4U, 2U}) {
    const std::size_t axis = choices.below(shape.size());
    if (parts[axis] == 1) parts[axis] = std::clamp(shape[axis], 1U, choices.between(2, most));
  }
  std::vector<View> tiles = tiles_of(draft, tensor, parts, draft.sometimes(Feature::kSteps, 30));
  reorder(choices, tiles);
  if (choices.percent(50)) tiles.insert(tiles.begin() + choices.below(tiles.size() + 1), {tensor});
  const bool reading = choices.percent(30);
  for (View& tile : tiles) {
    const bool is_whole = tile.ops.empty();
    add_access(draft, draft.resolve(std::move(tile)), reading != is_whole);
  }
}

void add_interleaving(Draft& draft) {
  Choices& choices = draft.choices();
  const TensorIndex tensor = some_writable_tensor(draft);
  const auto size = static_cast<std::uint32_t>(draft.history(tensor).size());
  std::uint32_t step = choices.between(2, 7);
  for (std::uint32_t tasks = choices.between(2, 4); tasks > 0; --tasks) {
    if (choices.percent(50)) step = choices.between(2, 7);
    const Range range{.start = std::min(size, choices.below(step)), .step = step};
    const Argument arg = draft.resolve(flat_view(tensor, draft.tensor(tensor).shape, range));
    add_access(draft, arg, choices.percent(30));
  }
}

void add_repeats(Draft& draft) {
  const Argument arg = draft.resolve(some_view(draft, some_writable_tensor(draft)));
  for (std::uint32_t tasks = draft.choices().between(2, 5); tasks > 0; --tasks) {
    add_access(draft, arg, draft.choices().percent(50));
  }
}

void add_fan(Draft& draft) {
  Choices& choices = draft.choices();
  const Shape parts = many_parts(choices);
  Shape shape = parts;
  for (std::uint32_t& size : shape) size *= choices.between(1, size == 1 ? 3 : 2);
  const Direction direction =
      draft.sometimes(Feature::kOuts, 20) ? Direction::kOut : Direction::kInOut;
  const Argument whole = draft.resolve({draft.declare(draft.some_dtype(), shape, direction)});
  std::vector<View> tiles =
      tiles_of(draft, whole.view.tensor, parts, draft.sometimes(Feature::kSteps, 25));
  reorder(choices, tiles);

  if (!draft.can_read(whole) || !choices.percent(55)) {
    add_tile_writers(draft, tiles);
    add_whole_readers(draft, whole);
    if (choices.percent(25)) add_tile_writers(draft, tiles);
  } else if (choices.percent(50)) {
    add_whole_readers(draft, whole);
    add_tile_writers(draft, tiles);
  } else {
    if (choices.percent(50)) add_writer(draft, whole);
    add_tile_readers(draft, tiles);
  }
  if (choices.percent(60)) add_writer(draft, whole);
}

void add_staging_temp(Draft& draft) {
  const Argument model = draft.resolve(some_view(draft, some_writable_tensor(draft)));
  const Argument temp = draft.resolve(
      {draft.declare(draft.dtype_of(model), model.selection.shape, Direction::kTemp)});
  if (draft.can_read(model)) {
    add_transfer(draft, model, temp);
  } else {
    add_writer(draft, temp);
  }
  add_transfer(draft, temp, model);
}

void add_dummy(Draft& draft) {
  Choices& choices = draft.choices();
  DummyTask task;
  for (std::uint32_t tags = choices.below(3); tags > 0; --tags) {
    const auto tensor = some_tensor(draft, [](TensorIndex /*index*/) { return true; });
    if (tensor) task.args.push_back(some_view(draft, *tensor));
  }
  task.inputs = static_cast<std::uint32_t>(task.args.size());
  for (std::uint32_t tags = choices.below(3); tags > 0; --tags) {
    task.args.push_back(some_view(draft, some_writable_tensor(draft)));
  }
  if (!task.args.empty() && draft.sometimes(Feature::kLooseness, 20))
    task.no_dep = {choices.below(task.args.size())};
  draft.submit(std::move(task), nullptr);
}

void add_guarded_fill(Draft& draft) {
  const Argument target = draft.resolve(some_view(draft, some_writable_tensor(draft)));
  KernelTask task =
      kernel_task(Kernel::kFill, {target.view}, {some_operand(draft, draft.dtype_of(target))});
  task.predicate = some_predicate(draft);
  submit_kernel(draft, std::move(task), nullptr);
}

void add_crowd(Draft& draft) {
  Choices& choices = draft.choices();
  const std::uint32_t count = choices.between(151, 320);
  const bool stamps = draft.sometimes(Feature::kStamps, 60);
  // A row of 33 elements has room for a stamp on each lane.
  const std::uint32_t width = stamps && choices.percent(60) ? 33 : 1;
  const TensorIndex tensor =
      draft.declare(draft.some_arithmetic_dtype(), {count, width}, Direction::kInOut);
  const bool released_together = choices.percent(40);
  if (released_together) add_lone_writer(draft, draft.resolve({tensor}));
  for (std::uint32_t row = 0; row < count; ++row) {
    const Argument arg = draft.resolve({tensor, {Subscript{{Index{row}}}}});
    (stamps && choices.percent(70) ? add_stamp : add_lone_writer)(draft, arg);
  }
  if (choices.percent(40)) add_lone_writer(draft, draft.resolve({tensor}));
}

}  // namespace lockstep::props
