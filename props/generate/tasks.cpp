#include "props/generate/tasks.h"

#include <algorithm>

#include "arch/arch.h"
#include "props/generate/operands.h"
#include "props/generate/submission.h"
#include "props/generate/views.h"
#include "props/program/signature.h"

namespace lockstep::props {
namespace {

constexpr int kAttempts = 3;

// Looks among the live tensors for a view that can be used beside `other` in one task.
std::optional<Argument> find_partner(const Draft& draft, const Argument& other, const Shape& shape,
                                     Access access) {
  const DType dtype = draft.dtype_of(other);
  const std::uint64_t count = element_count(shape);
  const auto suits = [&](TensorIndex index) {
    return draft.tensor(index).dtype == dtype && (reads(access) || draft.can_write(index)) &&
           draft.history(index).size() >= (index == other.view.tensor ? 2 * count : count);
  };
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    std::optional<View> view;
    if (attempt == 0 && draft.sometimes(Feature::kRepeatedViews, 20)) view = draft.recent_view();
    if (!view || !suits(view->tensor)) {
      const auto tensor = some_tensor(draft, suits);
      view = tensor ? view_with_shape(draft, *tensor, shape) : std::nullopt;
    }
    if (!view) break;
    Argument found = draft.resolve(*std::move(view));
    if (found.selection.shape == shape && !overlap(found, other) &&
        (!reads(access) || draft.can_read(found))) {
      return found;
    }
  }
  return std::nullopt;
}

View some_source(Draft& draft, const Argument& target, const Shape& shape, bool in_place_allowed) {
  const bool in_place = in_place_allowed && draft.can_read(target);
  if (in_place && draft.choices().percent(20)) return target.view;
  if (auto found = find_partner(draft, target, shape, Access::kRead)) return std::move(found->view);
  if (in_place && !draft.choices().percent(25)) return target.view;
  return {draft.declare(draft.dtype_of(target), shape, Direction::kIn)};
}

template <class... Views>
void submit(Draft& draft, Kernel kernel, const Argument& target, Views&&... views) {
  KernelTask task = kernel_task(kernel);
  task.args.reserve(sizeof...(views));
  (task.args.push_back(std::forward<Views>(views)), ...);
  if (signature_of(kernel).scalar_count > 0) {
    task.scalars.push_back(some_operand(draft, draft.dtype_of(target)));
  }
  spread(draft, task);
  submit_writer(draft, std::move(task), target);
}

void add_matmul(Draft& draft, const Argument& target) {
  const Shape& shape = target.selection.shape;
  const std::uint32_t depth =
      draft.sometimes(Feature::kEmptyViews, 4) ? 0 : draft.choices().between(1, 5);
  View left = some_source(draft, target, {shape[0], depth}, /*in_place_allowed=*/false);
  View right = some_source(draft, target, {depth, shape[1]}, /*in_place_allowed=*/false);
  submit(draft, Kernel::kMatmul, target, std::move(left), std::move(right), target.view);
}

// Puts the kernel on a random set of the lanes up to `last`, and says which is the highest.
Lane choose_lanes(Choices& choices, KernelTask& task, Kernel kernel, Lane last) {
  const std::uint32_t all = (2U << std::to_underlying(last)) - 1;
  const std::uint32_t mask = choices.percent(25) ? all : choices.between(1, all);
  Lane highest = Lane::kAic;
  for (const Lane lane : kLanes) {
    if (((mask >> std::to_underlying(lane)) & 1) == 0) continue;
    task.kernel_on(lane) = signature_of(kernel).name;
    highest = lane;
  }
  return highest;
}

void submit_stamp(Draft& draft, KernelTask task, std::uint32_t base, const Argument& target) {
  task.args.push_back(target.view);
  task.scalars.emplace_back(Scalar(std::int64_t{base}));
  submit_writer(draft, std::move(task), target);
}

// With `rivals`, it mostly fills the device, and has a tensor to itself.
void submit_wide_stamp(Draft& draft, bool rivals) {
  Choices& choices = draft.choices();
  KernelTask task;
  const Lane highest = choose_lanes(choices, task, Kernel::kStamp, Lane::kAiv1);
  task.blocks =
      std::int64_t{choices.percent(20) ? choices.between(2, 12) : some_wide_count(choices)};
  if (draft.sometimes(Feature::kSyncStart, rivals ? 60 : 20)) start_together(draft, task);
  if (draft.sometimes(Feature::kQueries, rivals ? 70 : 40)) task.blocks = places_for(task);
  const std::uint32_t base = choices.below(4);
  const auto least = static_cast<std::uint32_t>(
      stamp_position(base, block_count(task.blocks, kMaxClusters) - 1, highest) + 1);

  std::optional<View> view;
  for (const TensorIndex index : draft.live_tensors()) {
    const Tensor& tensor = draft.tensor(index);
    if (!rivals && !view && tensor.direction == Direction::kInOut && has_arithmetic(tensor.dtype)) {
      view = view_with_shape(draft, index, {least});
    }
  }
  if (!view) {
    const DType dtype = draft.some_arithmetic_dtype();
    const std::uint32_t size = least + (choices.percent(50) ? choices.below(200) : 0);
    view = View{draft.declare(dtype, {size}, Direction::kInOut)};
  }
  submit_stamp(draft, std::move(task), base, draft.resolve(*std::move(view)));
}

}  // namespace

TensorIndex some_writable_tensor(Draft& draft) {
  const auto found = some_tensor(draft, [&](TensorIndex index) { return draft.can_write(index); });
  if (found) return *found;
  const DType dtype = draft.some_dtype();
  return draft.declare(dtype, some_shape(draft), Direction::kInOut);
}

void add_some_task(Draft& draft) {
  std::optional<View> view;
  if (draft.sometimes(Feature::kRepeatedViews, 20)) view = draft.recent_view();
  if (!view || !draft.can_write(view->tensor)) view = some_view(draft, some_writable_tensor(draft));
  add_writer(draft, draft.resolve(*std::move(view)));
}

void add_writer(Draft& draft, const Argument& target) {
  const Shape& shape = target.selection.shape;
  const bool computes = has_arithmetic(draft.dtype_of(target));
  const bool updates = computes && draft.can_read(target);
  const auto when = [](bool possible, std::uint32_t weight) { return possible ? weight : 0; };
  // In the order of Kernel. Those that keep earlier results in play weigh most.
  const auto kernel = static_cast<Kernel>(draft.choices().weighted({
      draft.weight(Feature::kFills, 2),
      4,
      when(computes, 6),
      when(computes, draft.weight(Feature::kProducts, 3)),
      when(computes, 5),
      when(updates, 10),
      when(computes && shape.size() == 2, draft.weight(Feature::kMatmuls, 9)),
      when(updates && shape.size() == 1 && shape[0] > 0, draft.weight(Feature::kStamps, 6)),
      // Only add_reductions knows enough about floats to keep their sums exact.
      when(updates && kind_of(draft.dtype_of(target)) != NumberKind::kFloat,
           draft.weight(Feature::kReductions, 4)),
      draft.weight(Feature::kAsyncCopies, 2),
      0,
      when(shape.size() == 1 && draft.can_read(target), draft.weight(Feature::kRolls, 4)),
  }));
  const auto source = [&] { return some_source(draft, target, shape, /*in_place_allowed=*/true); };
  switch (kernel) {
    case Kernel::kFill: return submit(draft, kernel, target, target.view);
    case Kernel::kCopy:
    case Kernel::kAddScalar: return submit(draft, kernel, target, source(), target.view);
    case Kernel::kAdd:
    case Kernel::kMul: {
      View first = source();  // The order of evaluation of arguments differs between compilers.
      return submit(draft, kernel, target, std::move(first), source(), target.view);
    }
    case Kernel::kAccumulate: return submit(draft, kernel, target, target.view, source());
    case Kernel::kMatmul: return add_matmul(draft, target);
    case Kernel::kStamp: return add_stamp(draft, target);
    case Kernel::kReduceAdd: return add_reduction(draft, target);
    case Kernel::kCopyAsync:
      return submit(draft, kernel, target,
                    some_source(draft, target, shape, /*in_place_allowed=*/false), target.view);
    case Kernel::kRoll: return add_roll(draft, target);
    case Kernel::kAwait: break;
  }
}

void add_reduction(Draft& draft, const Argument& target) {
  submit(draft, Kernel::kReduceAdd, target, target.view,
         some_source(draft, target, target.selection.shape, /*in_place_allowed=*/false));
}

void add_roll(Draft& draft, const Argument& target) {
  KernelTask task{{.args = {target.view}}};
  choose_lanes(draft.choices(), task, Kernel::kRoll, Lane::kAiv1);
  if (draft.sometimes(Feature::kSyncStart, 75)) start_together(draft, task);
  submit_writer(draft, std::move(task), target);
}

void add_lone_writer(Draft& draft, const Argument& target) {
  if (has_arithmetic(draft.dtype_of(target)) && draft.can_read(target) &&
      !draft.sometimes(Feature::kFills, 25)) {
    submit(draft, Kernel::kAddScalar, target, target.view, target.view);
  } else {
    submit(draft, Kernel::kFill, target, target.view);
  }
}

void add_reader(Draft& draft, const Argument& source) {
  const Shape& shape = source.selection.shape;
  std::optional<Argument> target;
  // Readers with targets of their own do not wait for each other.
  if (!draft.choices().percent(25)) target = find_partner(draft, source, shape, Access::kWrite);
  if (!target) {
    const Direction direction = draft.has(Feature::kOuts) ? Direction::kOut : Direction::kInOut;
    target = draft.resolve({draft.declare(draft.dtype_of(source), shape, direction)});
  }
  add_transfer(draft, source, *target);
}

void add_transfer(Draft& draft, const Argument& source, const Argument& target) {
  if (has_arithmetic(draft.dtype_of(target)) && draft.can_read(target)) {
    submit(draft, Kernel::kAccumulate, target, target.view, source.view);
  } else {
    submit(draft, Kernel::kCopy, target, source.view, target.view);
  }
}

void add_stamp(Draft& draft, const Argument& target) {
  Choices& choices = draft.choices();
  const std::uint32_t last_slot = (target.selection.shape[0] - 1) / 16;
  KernelTask task;
  const Lane highest = choose_lanes(choices, task, Kernel::kStamp, kLanes[std::min(last_slot, 2U)]);
  const std::uint32_t room = last_slot - std::to_underlying(highest);
  const std::uint32_t extra_blocks = choices.between(0, room / 3);
  task.blocks = std::int64_t{1 + extra_blocks};
  submit_stamp(draft, std::move(task), choices.between(0, room - 3 * extra_blocks), target);
}

void add_wide_stamp(Draft& draft) { submit_wide_stamp(draft, /*rivals=*/false); }

void add_rivals_for_cores(Draft& draft) {
  for (std::uint32_t left = draft.choices().between(1, 3); left > 0; --left) {
    add_stamp(draft, draft.resolve({draft.declare(DType::kI32, {48}, Direction::kInOut)}));
    submit_wide_stamp(draft, /*rivals=*/true);
  }
}

}  // namespace lockstep::props
