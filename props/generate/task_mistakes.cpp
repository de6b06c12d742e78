#include "props/generate/task_mistakes.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "arch/arch.h"
#include "props/generate/edit.h"
#include "props/generate/views.h"
#include "props/program/limits.h"
#include "props/program/signature.h"
#include "props/program/walk.h"

namespace lockstep::props {
namespace {

void use_kernel(KernelTask& task, Kernel kernel, std::vector<View> args) {
  task.kernels = kernel_task(kernel).kernels;
  task.args = std::move(args);
  task.scalars.clear();
  task.sync_start = false;
}

// Points an argument at a new tensor that every task may read and write.
void replace_argument(Body& body, View& view, DType dtype, Shape shape) {
  view = {add_filled_temp(body, dtype, std::move(shape))};
}

// One of the task's views, and the elements that it stands for.
std::pair<View*, const Selection*> some_operand_of(const Site& site, Choices& choices) {
  if (site.node.touches.empty()) return {};
  const std::size_t position = choices.below(site.node.touches.size());
  std::vector<View>& args = step_as<Task>(site.step)->args;
  return {position < args.size() ? &args[position] : &site.kernel()->predicate->operand,
          &site.node.touches[position].place.view};
}

bool misfit_scalar(KernelTask& task, DType dtype, std::uint32_t size, Choices& choices) {
  if (task.scalars.empty()) return false;
  std::vector<Scalar> wrong{1e39, -1e39};
  if (signature_of(task)->kernel == Kernel::kStamp) {
    Lane highest = Lane::kAic;
    for (const Lane lane : kLanes) {
      if (!task.kernel_on(lane).empty()) highest = lane;
    }
    const std::uint64_t room =
        size -
        stamp_position(0, block_count(task.blocks, architectures().front()->clusters) - 1, highest);
    const auto least_too_large = static_cast<std::int64_t>((room + 15) / 16);
    // 16 times 2^60 wraps to 0.
    wrong = {least_too_large, least_too_large, -1, 0.5, std::int64_t{1} << 60};
  } else if (kind_of(dtype) != NumberKind::kFloat) {
    wrong.emplace_back(0.5);
    if (kind_of(dtype) != NumberKind::kSigned) wrong.emplace_back(-1);
    if (element_bytes(dtype) < 8) wrong.emplace_back(std::int64_t{1} << (8 * element_bytes(dtype)));
  }
  task.scalars[0] = choices.pick(wrong);
  return true;
}

}  // namespace

bool push_view_out_of_bounds(const Site& site, Choices& choices) {
  using Limits = std::numeric_limits<std::int64_t>;
  const auto [view, selection] = some_operand_of(site, choices);
  if (view == nullptr) return false;
  const Shape& shape = selection->shape;
  Subscript subscript{std::vector<Slice>(1 + choices.below(shape.size()))};
  const std::int64_t size = shape[subscript.slices.size() - 1];
  const auto wrong = std::to_array<Slice>({
      Range{.stop = size + 1},
      Range{.start = size + 1},
      Range{.start = size + 1, .stop = size + 1},
      Range{.start = -size - 1},
      Range{.stop = -size - 1},
      Range{.start = 1, .stop = 0},
      Range{.stop = size + 1, .step = size + 2},  // Every element that it names is in bounds.
      Range{.stop = size + (std::int64_t{1} << 32)},
      Range{.stop = Limits::max()},
      Index{size},
      Index{-size - 1},
      Index{std::int64_t{1} << 32},
      Index{Limits::min()},
  });
  subscript.slices.back() = choices.pick(wrong);
  view->ops.emplace_back(std::move(subscript));
  return true;
}

bool malform_view(const Site& site, Choices& choices) {
  const auto [view, elements] = some_operand_of(site, choices);
  if (view == nullptr) return false;
  const Selection& selection = *elements;
  const auto rank = static_cast<std::uint32_t>(selection.shape.size());
  const auto count = static_cast<std::uint32_t>(selection.elements.size());
  std::vector<std::uint32_t> from_one(rank);
  std::iota(from_one.begin(), from_one.end(), 1U);
  std::vector<ViewOp> wrong{
      Subscript{std::vector<Slice>(rank + 1)},
      Permute{from_one},
      Permute{std::vector<std::uint32_t>(std::max(rank, 2U))},
      Permute{std::vector<std::uint32_t>(rank - 1)},
      Reshape{{count + 1}},
      Reshape{{count, 1, 1, 1, 1, 1}},
      Reshape{},
      Reshape{{1U << 16, 1U << 16, 1U << 16, 1U << 16}},  // The product wraps to 0.
  };
  if (!is_contiguous(selection)) wrong.insert(wrong.end(), 4, Reshape{selection.shape});
  view->ops.push_back(choices.pick(wrong));
  return true;
}

bool overlap_arguments(const Site& site, Choices& choices) {
  if (site.kernel() == nullptr) return false;
  KernelTask& task = *site.kernel();
  TensorIndex index = choices.pick(task.args).tensor;
  if (site.body.is_param(index) || site.body.tensor(index).direction != Direction::kInOut ||
      element_count(site.body.tensor(index).shape) < 4) {
    index = add_filled_temp(site.body, DType::kI32, {choices.between(4, 12)});
  }
  const Shape& shape = site.body.tensor(index).shape;
  const auto size = static_cast<std::int64_t>(element_count(shape));
  const auto flat = [&](const Range& range) { return flat_view(index, shape, range); };
  const std::int64_t start = choices.below(size - 3);
  View square = flat({start, start + 4});
  square.ops.emplace_back(Reshape{{2, 2}});
  View transposed = square;
  transposed.ops.emplace_back(Transpose{});
  const std::int64_t length = 2 + choices.below(size / 2 - 1);

  const View front = flat({0, length});
  switch (choices.below(6)) {
    case 0: use_kernel(task, Kernel::kCopy, {front, flat({length - 1, 2 * length - 1})}); break;
    case 1: use_kernel(task, Kernel::kCopy, {square, transposed}); break;
    case 2: use_kernel(task, Kernel::kAccumulate, {front, flat({0, 2 * length - 1, 2})}); break;
    case 3: use_kernel(task, Kernel::kReduceAdd, {front, front}); break;
    case 4: use_kernel(task, Kernel::kCopyAsync, {front, front}); break;
    default: use_kernel(task, Kernel::kMatmul, {square, square, square});
  }
  return true;
}

bool misfit_kernel(const Site& site, Choices& choices) {
  if (site.kernel() == nullptr) return false;
  KernelTask& task = *site.kernel();
  const Kernel kernel = signature_of(task)->kernel;
  const std::size_t arg = choices.below(task.args.size());
  View& view = task.args[arg];
  const DType dtype = site.node.touches[arg].place.dtype;
  Shape shape = site.node.touches[arg].place.view.shape;
  const bool takes_any_view = task.args.size() == 1 && kernel != Kernel::kAwait;
  if (kernel == Kernel::kRoll && choices.percent(50)) {
    task.blocks = 2;
    task.sync_start = false;
    return true;
  }
  switch (choices.below(5)) {
    case 0: return misfit_scalar(task, dtype, shape[0], choices);
    case 1: {  // Another dtype.
      if (takes_any_view) return false;
      const auto other = std::to_underlying(dtype) + choices.between(1, kDTypeCount - 1);
      replace_argument(site.body, view, static_cast<DType>(other % kDTypeCount), shape);
      return true;
    }
    case 2:  // Another size.
      if (takes_any_view) return false;
      ++choices.pick(shape);
      replace_argument(site.body, view, dtype, shape);
      return true;
    case 3:  // Another rank.
      if (kernel == Kernel::kFill || kernel == Kernel::kAwait || shape.size() == kMaxTensorRank)
        return false;
      shape.push_back(1);
      replace_argument(site.body, view, dtype, shape);
      return true;
    default: {  // A dtype without arithmetic.
      constexpr std::array kInert{DType::kBool, DType::kF8E4M3, DType::kF8E8M0, DType::kF4E2M1};
      if (takes_any_dtype(kernel) || kernel == Kernel::kMatmul) return false;
      replace_argument(site.body, view, choices.pick(kInert), shape);
      task.args.assign(task.args.size(), View(view));
      if (kernel == Kernel::kAddScalar) task.scalars[0] = Scalar(1);
      return true;
    }
  }
}

bool malform_task(const Site& site, Choices& choices) {
  if (site.kernel() == nullptr) return false;
  KernelTask& task = *site.kernel();
  constexpr std::array<std::int64_t, 4> kWrongBlocks{0, -1, kMaxTaskBlocks + 1,
                                                     (std::int64_t{1} << 32) + 1};
  const Signature& signature = *signature_of(task);
  switch (choices.below(7)) {
    case 0: task.blocks = choices.pick(kWrongBlocks); break;
    case 1: task.args.pop_back(); break;
    case 2: task.args.push_back(task.args.front()); break;
    case 3: task.scalars.resize(task.scalars.empty() ? 1 : 2 * choices.below(2)); break;
    case 4: task.kernels = {}; break;
    case 5:
      if (signature.cores == RunsOn::kAny) return false;
      task.kernels = {};
      task.kernel_on(signature.cores == RunsOn::kAic ? Lane::kAiv0 : Lane::kAic) = signature.name;
      break;
    default:
      task.sync_start = false;  // Fewer blocks of several lanes fit on a chip.
      task.kernel_on(Lane::kAiv0) = signature.name;
      task.kernel_on(Lane::kAiv1) = signature.cores == RunsOn::kAny ? "fill" : signature.name;
      if (signature.kernel == Kernel::kStamp && choices.percent(50))
        task.kernel_on(Lane::kAiv1) = "roll";
  }
  return true;
}

bool widen_predicate(const Site& site, Choices& choices) {
  if (site.kernel() == nullptr) return false;
  const Shape shape{2 * choices.below(2)};
  site.kernel()->predicate = Predicate{View{add_filled_temp(site.body, DType::kI32, shape)}};
  return true;
}

bool widen_group(const Site& site, Choices& choices) {
  KernelTask* task = site.kernel();
  // On a chip that is wide enough, more blocks would change what a stamp stores.
  if (task == nullptr || signature_of(*task)->kernel == Kernel::kStamp) return false;
  const std::int64_t here = answer(places_for(*task), architectures().front()->clusters);
  const std::int64_t there = answer(places_for(*task), architectures().back()->clusters);
  const std::array widths{here + 1, there, there + 1, kMaxTaskBlocks};
  task->blocks = std::max(choices.pick(widths), here + 1);
  task->sync_start = true;
  return true;
}

bool malform_call(const Site& site, Choices& choices) {
  auto* call = std::get_if<GraphCall>(&site.step);
  if (call == nullptr) return false;
  const auto miscount = [&](auto& items, const auto& extra) {
    items.resize(items.empty() || choices.percent(50) ? items.size() + 1 : items.size() - 1, extra);
  };
  if (choices.percent(50)) {
    miscount(call->scalars, Value());
  } else {
    miscount(call->args, View{add_filled_temp(site.body, DType::kF32, {1})});
  }
  return true;
}

bool swap_tensors(const Site& site, Choices& choices) {
  std::vector<View>& args = step_as<Task>(site.step)->args;
  if (args.empty()) return false;
  // The table is in order of declaration, so all up to the task's last tensor have been declared.
  const std::vector<TensorIndex>& outermost = site.body.root.tensors;
  const TensorIndex last = std::max(std::ranges::max(args, {}, &View::tensor).tensor,
                                    outermost.empty() ? TensorIndex{} : outermost.back());
  for (View& view : args) {
    if (choices.percent(70)) view.tensor = TensorIndex{choices.below(std::to_underlying(last) + 1)};
    if (choices.percent(30)) view.ops.clear();
  }
  return true;
}

bool alias_arguments(const Site& site, Choices& choices) {
  auto* call = std::get_if<GraphCall>(&site.step);
  if (call == nullptr || call->args.size() < 2) return false;
  const std::size_t first = choices.below(call->args.size());
  const std::size_t second = (first + 1 + choices.below(call->args.size() - 1)) % call->args.size();
  call->args[second] = call->args[first];
  return true;
}

}  // namespace lockstep::props
