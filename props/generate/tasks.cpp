#include "props/generate/tasks.h"

#include <algorithm>

#include "props/generate/views.h"
#include "props/program/signature.h"

namespace lockstep::props {
namespace {

constexpr int kAttempts = 3;

// Each side of the cluster, vector-core and core counts of the chips, and of a 64-bit mask.
constexpr std::array kEdgeWidths{23U, 24U, 25U, 32U, 33U, 35U, 36U,  37U,  47U, 48U,
                                 49U, 64U, 65U, 71U, 72U, 73U, 107U, 108U, 109U};

std::uint32_t some_wide_count(Choices& choices) {
  return choices.percent(50) ? choices.between(36, 160) : choices.pick(kEdgeWidths);
}

template <class Suits>
std::optional<TensorIndex> some_tensor(const Draft& draft, Suits suits) {
  const std::vector<TensorIndex>& live = draft.live_tensors();
  if (live.empty()) return std::nullopt;
  const bool allow_large = draft.choices().percent(10);
  // Favouring the first few makes tasks collide however many tensors there are.
  const std::size_t reach =
      draft.choices().percent(50) ? live.size() : std::min(live.size(), std::size_t{3});
  const std::size_t first = draft.choices().below(reach);
  for (std::size_t offset = 0; offset < live.size(); ++offset) {
    const TensorIndex index = live[(first + offset) % live.size()];
    if ((allow_large || draft.written(index).size() <= kSmallTensorElements) && suits(index)) {
      return index;
    }
  }
  return std::nullopt;
}

bool overlap(const Argument& first, const Argument& second) {
  return first.view.tensor == second.view.tensor &&
         share_an_element(first.selection, second.selection);
}

// Looks among the live tensors for a view that can be used beside `other` in one task.
std::optional<Argument> find_partner(const Draft& draft, const Argument& other, const Shape& shape,
                                     Access access) {
  const DType dtype = draft.dtype_of(other);
  const std::uint64_t count = element_count(shape);
  const auto suits = [&](TensorIndex index) {
    return draft.tensor(index).dtype == dtype && (reads(access) || draft.can_write(index)) &&
           draft.written(index).size() >= (index == other.view.tensor ? 2 * count : count);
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
  const Signature& signature = signature_of(kernel);
  Lane lane = default_lane(signature.name);
  if (lane == Lane::kAiv0 && draft.sometimes(Feature::kSecondLane, 15)) lane = Lane::kAiv1;
  KernelTask task;
  task.kernel_on(lane) = signature.name;
  task.args.reserve(sizeof...(views));
  (task.args.push_back(std::forward<Views>(views)), ...);
  if (signature.scalar_count > 0) task.scalars.push_back(draft.some_scalar(draft.dtype_of(target)));
  if (draft.sometimes(Feature::kBlocks, 15)) {
    Choices& choices = draft.choices();
    task.blocks = choices.percent(20) ? some_wide_count(choices) : choices.between(2, 8);
  }
  draft.submit(std::move(task), target);
}

void add_matmul(Draft& draft, const Argument& target) {
  const Shape& shape = target.selection.shape;
  const std::uint32_t depth =
      draft.sometimes(Feature::kEmptyViews, 4) ? 0 : draft.choices().between(1, 5);
  View left = some_source(draft, target, {shape[0], depth}, /*in_place_allowed=*/false);
  View right = some_source(draft, target, {depth, shape[1]}, /*in_place_allowed=*/false);
  submit(draft, Kernel::kMatmul, target, std::move(left), std::move(right), target.view);
}

// Stamps on a random set of the lanes up to `last`, and says which is the highest.
Lane choose_lanes(Choices& choices, KernelTask& task, Lane last) {
  const std::uint32_t all = (2U << std::to_underlying(last)) - 1;
  const std::uint32_t mask = choices.percent(25) ? all : choices.between(1, all);
  Lane highest = Lane::kAic;
  for (const Lane lane : kLanes) {
    if (((mask >> std::to_underlying(lane)) & 1) == 0) continue;
    task.kernel_on(lane) = signature_of(Kernel::kStamp).name;
    highest = lane;
  }
  return highest;
}

void submit_stamp(Draft& draft, KernelTask task, std::uint32_t base, const Argument& target) {
  task.args.push_back(target.view);
  task.scalars.emplace_back(std::int64_t{base});
  draft.submit(std::move(task), target);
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
  }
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
  const Lane highest = choose_lanes(choices, task, kLanes[std::min(last_slot, 2U)]);
  const std::uint32_t room = last_slot - std::to_underlying(highest);
  const std::uint32_t extra_blocks = choices.between(0, room / 3);
  task.blocks = 1 + extra_blocks;
  submit_stamp(draft, std::move(task), choices.between(0, room - 3 * extra_blocks), target);
}

void add_wide_stamp(Draft& draft) {
  Choices& choices = draft.choices();
  KernelTask task;
  const Lane highest = choose_lanes(choices, task, Lane::kAiv1);
  task.blocks = choices.percent(20) ? choices.between(2, 12) : some_wide_count(choices);
  const std::uint32_t base = choices.below(4);
  const auto least = static_cast<std::uint32_t>(stamp_position(base, task.blocks - 1, highest) + 1);

  std::optional<View> view;
  for (const TensorIndex index : draft.live_tensors()) {
    const Tensor& tensor = draft.tensor(index);
    if (!view && tensor.direction == Direction::kInOut && has_arithmetic(tensor.dtype)) {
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

}  // namespace lockstep::props
